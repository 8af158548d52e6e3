"""Asks the sandbox before each lookup and connection. It finds mistakes; code that wants to can get around it."""

import socket
from collections.abc import Callable
from typing import Any

from .channel import channel

_real_getaddrinfo = socket.getaddrinfo
_resolved: set[tuple[Any, ...]] = set()  # the addresses of hosts that were allowed
_certificates: dict[str, str] = {}  # of the hosts that the sandbox answers itself


class NetworkRuleError(PermissionError):
    pass


def _route(host: str | bytes, port: int) -> tuple[str, int]:
    """Where to go for a host and port. Port 0 asks about the host alone."""
    name = host.decode() if isinstance(host, bytes) else host
    if (name, port) in _resolved:
        return name, port
    route = channel.ask("reach", {"host": name, "port": port})
    if route["refusal"]:
        raise NetworkRuleError(route["refusal"])
    if not route["certificate"]:
        return name, port
    _trust(name, route["certificate"])
    _resolved.add(("127.0.0.1", route["port"]))
    return "127.0.0.1", route["port"]


def _trust(host: str, certificate: str) -> None:
    import ssl  # slow to import, and most calls never get here

    def trusting(wrap: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(context: ssl.SSLContext, *args: Any, **named: Any) -> Any:
            if own := _certificates.get(str(named.get("server_hostname")).lower()):
                context.load_verify_locations(cadata=own)
            return wrap(context, *args, **named)

        return wrapper

    if not _certificates:
        for name in ("wrap_socket", "wrap_bio"):
            setattr(ssl.SSLContext, name, trusting(getattr(ssl.SSLContext, name)))
    _certificates[host.lower().rstrip(".")] = certificate


def _getaddrinfo(host: str | bytes | None, port: str | bytes | int | None, *args: Any, **named: Any) -> Any:
    if host is None:
        return _real_getaddrinfo(host, port, *args, **named)
    service = port.decode() if isinstance(port, bytes) else str(port or 0)
    number = int(service) if service.isdigit() else socket.getservbyname(service)
    found = _real_getaddrinfo(*_route(host, number), *args, **named)
    _resolved.update(entry[4][:2] for entry in found)
    return found


def _checked_lookup(lookup: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda host: lookup(_route(host, 0)[0])


def _checked_method(method: Callable[..., Any]) -> Callable[..., Any]:
    def checked(sock: socket.socket, *args: Any) -> Any:
        *before, address = args
        if sock.family in (socket.AF_INET, socket.AF_INET6):
            address = (*_route(*address[:2]), *address[2:])
        return method(sock, *before, address)

    return checked


def install() -> None:
    vars(socket)["getaddrinfo"] = _getaddrinfo
    for name in ("gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        setattr(socket, name, _checked_lookup(getattr(socket, name)))
    for name in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, _checked_method(getattr(socket.socket, name)))
