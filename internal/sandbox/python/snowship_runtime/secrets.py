"""The secrets that the procedure's SECRETS clause binds."""

from collections.abc import Callable
from typing import Any

from .channel import channel

bound: dict[str, dict[str, str]] = {}


class UsernamePassword:
    def __init__(self, username: str, password: str) -> None:
        self.username, self.password = username, password


def _find(alias: str, wanted: str | None = None) -> dict[str, str]:
    if alias not in bound:
        raise ValueError(f"Secret '{alias}' does not exist or not authorized: the procedure's SECRETS do not bind it")
    if wanted and bound[alias]["type"] != wanted:
        raise ValueError(f"Secret '{alias}' has the type {bound[alias]['type']}, not {wanted}")
    return bound[alias]


def get_generic_secret_string(secret_name: str) -> str:
    return _find(secret_name, "GENERIC_STRING")["string"]


def get_username_password(secret_name: str) -> UsernamePassword:
    secret = _find(secret_name, "PASSWORD")
    return UsernamePassword(secret["username"], secret["password"])


def get_secret_type(secret_name: str) -> str:
    return _find(secret_name)["type"]


def _token_getter(wanted: str) -> Callable[..., str]:
    def get(secret_name: str, audience: str = "") -> str:
        _find(secret_name, wanted)
        channel.decline(f"tokens from a secret of type {wanted}")

    return get


GETTERS: dict[str, Any] = {
    "get_generic_secret_string": get_generic_secret_string,
    "get_username_password": get_username_password,
    "get_secret_type": get_secret_type,
    "get_oauth_access_token": _token_getter("OAUTH2"),
    "get_cloud_provider_token": _token_getter("CLOUD_PROVIDER_TOKEN"),
    "get_wif_token": _token_getter("WORKLOAD_IDENTITY_FEDERATION"),
}
