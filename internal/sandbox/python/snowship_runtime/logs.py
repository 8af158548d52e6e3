"""Sends what the handler logs to the sandbox at once, so that it outlasts the process."""

import logging
import math
import os
import sys
import time
import traceback
from typing import Any

from .channel import channel

LEVELS = {"FATAL": 50, "ERROR": 40, "WARN": 30, "INFO": 20, "DEBUG": 10, "TRACE": 0}
OFF = 1000
_OWN_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def _without_folder(text: str) -> str:
    return text.replace(str(sys._xoptions["snowflake_import_directory"]), "")


def describe(error: BaseException) -> str:
    """An exception's traceback, from the handler's first frame."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((os.path.dirname(__file__), "<frozen")):
        frames = frames.tb_next
    return _without_folder("".join(traceback.format_exception(type(error), error, frames)))


def _exception_attributes(error: BaseException) -> dict[str, Any]:
    return {
        "exception.type": type(error).__name__,
        "exception.message": str(error),
        "exception.stacktrace": describe(error),
    }


def _attribute(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_attribute(item) for item in value]
    is_plain = value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)


def _send(severity: str, scope: str, message: str, attributes: dict[str, Any]) -> None:
    entry = {"time": time.time_ns(), "severity": severity, "scope": scope, "message": message, "attributes": attributes}
    channel.tell("log", entry)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            attributes = {name: _attribute(value) for name, value in vars(record).items() if name not in _OWN_FIELDS}
            attributes["code.filepath"] = _without_folder(record.pathname)
            attributes["code.function"] = record.funcName
            attributes["code.lineno"] = record.lineno
            if record.exc_info and record.exc_info[1]:
                attributes.update(_exception_attributes(record.exc_info[1]))
            severity = next(name for name, least in LEVELS.items() if record.levelno >= least)
            _send(severity, record.name, record.getMessage(), attributes)
        except Exception:
            self.handleError(record)


def install(level: str) -> None:
    """As in Snowflake, the level is only the root logger's, so a handler can set another on its own loggers."""
    logging.root.addHandler(_Handler())
    logging.root.setLevel(LEVELS.get(level, OFF))


def report_unhandled(error: BaseException) -> None:
    _send("FATAL", "", "exception", {**_exception_attributes(error), "exception.escaped": True})
