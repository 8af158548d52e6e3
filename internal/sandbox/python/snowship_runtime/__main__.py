"""Runs one call of a procedure."""

import importlib.util
import os
import re
import signal
import sys
from collections.abc import Callable
from typing import Any

from . import logs, network, secrets, snowpark, values
from .channel import channel

INLINE_MODULE = "_udf_code"


def is_installed(requirement: str) -> bool:
    name = re.split(r"[^\w.-]", requirement.strip())[0]
    if re.match(r"snowflake\b|snowflake_", name, re.IGNORECASE):  # the sandbox stands in for these
        return True
    if name.isidentifier() and importlib.util.find_spec(name):
        return True
    from importlib import metadata  # slow to import, and seldom needed

    return any(True for _ in metadata.distributions(name=name))


def load_handler(call: dict[str, Any]) -> Callable[..., Any]:
    folder = call["folder"]
    archives = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith((".zip", ".whl"))]
    sys.path[:1] = [folder, *archives]
    module, _, function = call["handler"].rpartition(".")
    if call["body"]:
        __import__(INLINE_MODULE)
    __import__(module or INLINE_MODULE)
    handler: Callable[..., Any] = getattr(sys.modules[module or INLINE_MODULE], function)
    return handler


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sandbox, which ends this process
    call = channel.ask("started", True)
    if missing := [requirement for requirement in call["packages"] or () if not is_installed(requirement)]:
        channel.end("missing", missing)
    sys._xoptions["snowflake_import_directory"] = call["folder"] + os.sep
    session = snowpark.Session()
    secrets.bound.update(call["secrets"] or {})
    snowpark.install(session)
    network.install()
    logs.install(call["log_level"])
    try:
        arguments = map(values.from_argument, call["arguments"]["columns"], call["arguments"]["rows"][0])
        kind, text = values.to_result(load_handler(call)(session, *arguments), call["returns"])
    except BaseException as error:
        if call["log_level"] in logs.LEVELS:
            logs.report_unhandled(error)
        channel.end("raised", logs.describe(error))
    channel.end("returned", {"type": kind, "text": text})


main()
