"""JSON whose numbers keep every digit, from the response to the VARIANT."""

import json
import uuid
from decimal import Decimal
from typing import Any

ABSENT: Any = object()

# PARSE_JSON rounds to a double whatever has an exponent or does not fit NUMBER(38, 37).
MAX_DIGITS, MAX_SCALE = 38, 37

# The json module cannot write a bare decimal, so it writes a marked string whose quotes then come off.
UNQUOTE = uuid.uuid4().hex


def parse(content: bytes) -> Any:
    return json.loads(content, parse_float=Decimal, parse_int=_parse_integer)


def _parse_integer(digits: str) -> int | Decimal:
    return int(digits) if len(digits) <= MAX_DIGITS else Decimal(digits)


def _write_number(number: Decimal) -> str:
    _, digits, exponent = number.as_tuple()
    scale = -int(exponent)
    if scale <= MAX_SCALE and len(digits) + max(-scale, 0) <= MAX_DIGITS:
        return f"{UNQUOTE}{number:f}{UNQUOTE}"
    if scale and Decimal(repr(float(number))) == number:
        return f"{UNQUOTE}{number.normalize():E}{UNQUOTE}"
    return str(number)  # no number of Snowflake's holds it, so it stays text


_encoder = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_write_number, check_circular=False)


def write(value: Any) -> str:
    """Returns ASCII. Its hash decides what is new, so a change to this form would load every record again."""
    return _encoder.encode(value).replace('"' + UNQUOTE, "").replace(UNQUOTE + '"', "")


def find(value: Any, path: str) -> Any:
    """Returns what a path such as meta.next leads to, or ABSENT. A name may hold dots, as @odata.nextLink does."""
    if not isinstance(value, dict):
        return ABSENT
    if path in value:
        return value[path]
    name, dot, rest = path.partition(".")
    return find(value.get(name), rest) if dot else ABSENT
