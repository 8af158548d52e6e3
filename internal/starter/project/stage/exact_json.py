"""JSON whose numbers keep every digit, from the response to the VARIANT."""

import json
import re
import uuid
from decimal import Decimal
from typing import Any

ABSENT: Any = object()

# PARSE_JSON rounds to a double whatever has an exponent or does not fit NUMBER(38, 37).
MAX_DIGITS, MAX_SCALE = 38, 37
DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)

# The json module writes no number but an int or a float. So a decimal travels as a string between two marks,
# which come off with its quotes.
UNQUOTE = uuid.uuid4().hex[:16]
SEPARATOR = uuid.uuid4().hex

# The group is half a character, as an API leaves when it cuts text short. The rest is what to step over.
LONE_SURROGATE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


def parse(content: bytes) -> Any:
    has_long_integers = b"0" * (MAX_DIGITS + 1) in content.translate(DIGITS_AS_ZEROS, b"\0")  # \0 is UTF-16's
    return json.loads(content, parse_float=_parse_decimal, parse_int=_parse_integer if has_long_integers else int)


def _parse_integer(text: str) -> int | str:
    return int(text) if len(text.lstrip("-")) <= MAX_DIGITS else text


def _parse_decimal(text: str) -> str:
    if len(text) > MAX_DIGITS or "e" in text or "E" in text:
        number = Decimal(text)
        scale = -int(number.as_tuple().exponent)
        if scale <= MAX_SCALE and len(number.as_tuple().digits) + max(-scale, 0) <= MAX_DIGITS:
            text = f"{number:f}"
        elif Decimal(repr(float(number))) != number:
            return text  # no number of Snowflake's holds it
    return f"{UNQUOTE}{text}{UNQUOTE}"


def write_each(values: list[Any]) -> list[str]:
    """Returns ASCII. Its hash decides what is new, so a change to this form would load every record again."""
    together = [part for value in values for part in (value, SEPARATOR)]  # one call is much quicker than many
    text = json.dumps([None, SEPARATOR, *together, None], sort_keys=True, separators=(",", ":"), check_circular=False)
    opening, closing = '"' + UNQUOTE, UNQUOTE + '"'
    return [each.replace(opening, "").replace(closing, "") for each in text.split(f',"{SEPARATOR}",')[1:-1]]


def escape_surrogates(text: str) -> str:
    """Turns half a character in JSON, which no UTF-8 can hold, into the text of its escape."""
    return LONE_SURROGATE.sub(lambda found: "\\" + found[0] if found[1] else found[0], text) if "\\ud" in text else text


def find(value: Any, path: str) -> Any:
    """Returns what a path such as meta.next leads to, or ABSENT. A name may hold dots, as @odata.nextLink does."""
    if not isinstance(value, dict):
        return find({str(index): item for index, item in enumerate(value)}, path) if isinstance(value, list) else ABSENT
    if path in value:
        found = value[path]
        return found.replace(UNQUOTE, "") if isinstance(found, str) else found
    name, dot, rest = path.partition(".")
    return find(value.get(name), rest) if dot else ABSENT


def find_each(values: list[Any], path: str) -> list[Any]:
    try:
        found = [value[path] for value in values]
    except (KeyError, TypeError):
        return [find(value, path) for value in values]
    return [each.replace(UNQUOTE, "") if type(each) is str else each for each in found]
