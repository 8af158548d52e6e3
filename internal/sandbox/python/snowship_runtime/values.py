"""SQL values, in the text form of Snowflake's protocol, to and from Python's."""

import datetime as dt
import json
from decimal import Decimal
from typing import Any

from .channel import channel

EPOCH = dt.datetime(1970, 1, 1)
OFFSET_BIAS = 1440
SEMI_STRUCTURED = ("variant", "object", "array")


def _moment(seconds: str) -> dt.datetime:
    return EPOCH + dt.timedelta(microseconds=int(Decimal(seconds).scaleb(6).to_integral_value("ROUND_FLOOR")))


def from_cell(column: dict[str, Any], cell: str | None) -> Any:
    """A value as a Row holds it."""
    if cell is None:
        return None
    match column["type"]:
        case "fixed":
            return Decimal(cell) if column["scale"] else int(cell)
        case "real":
            return float(cell)
        case "boolean":
            return cell in ("1", "true")
        case "binary":
            return bytearray.fromhex(cell)
        case "date":
            return EPOCH.date() + dt.timedelta(days=int(cell))
        case "time":
            return _moment(cell).time()
        case "timestamp_ntz":
            return _moment(cell)
        case "timestamp_ltz" | "timestamp_tz":
            seconds, offset = cell.split()
            zone = dt.timezone(dt.timedelta(minutes=int(offset) - OFFSET_BIAS))
            return _moment(seconds).replace(tzinfo=dt.timezone.utc).astimezone(zone)
    return cell


def from_argument(column: dict[str, Any], cell: str | None) -> Any:
    """A value as a handler is given it."""
    value = from_cell(column, cell)
    if value is not None and column["type"] in SEMI_STRUCTURED:
        try:
            return json.loads(value)
        except ValueError:
            channel.decline("an argument that holds undefined")
    return bytes(value) if isinstance(value, bytearray) else value


def _nanoseconds(since: dt.timedelta) -> str:
    return str(since // dt.timedelta(microseconds=1) * 1000)


def to_bind(value: Any) -> tuple[str, str | None]:
    """The type and text with which Snowflake's connector binds a value."""
    match value:
        case None:
            return "ANY", None
        case str():
            return "TEXT", value
        case bool():
            return "BOOLEAN", str(value).lower()
        case int():
            return "FIXED", str(int(value))
        case Decimal():
            return "FIXED", format(value, "f")
        case float():
            return "REAL", repr(float(value))
        case bytes() | bytearray():
            return "BINARY", value.hex()
        case dt.datetime():
            in_utc = value.replace(tzinfo=None) - (value.utcoffset() or dt.timedelta())
            return "TIMESTAMP_NTZ", _nanoseconds(in_utc - EPOCH)
        case dt.date():
            return "DATE", str((value - EPOCH.date()) // dt.timedelta(milliseconds=1))
        case dt.time():
            return "TIME", _nanoseconds(dt.datetime.combine(EPOCH, value, None) - EPOCH)
    channel.decline(f"a Python {type(value).__name__} as an SQL value")


def to_result(value: Any, sql_type: str) -> tuple[str, str | None]:
    """A handler's result, for the sandbox to cast to the procedure's type."""
    if value is None:
        return to_bind(None)
    if sql_type in SEMI_STRUCTURED:
        return "JSON", json.dumps(
            value, default=lambda other: channel.decline(f"a {type(other).__name__} in a VARIANT")
        )
    if sql_type == "text" or (isinstance(value, dt.datetime) and value.tzinfo):
        return to_bind(str(value))
    return to_bind(value)
