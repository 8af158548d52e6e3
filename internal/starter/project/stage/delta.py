"""The field that says when a record changed: its values in order, and the bound to ask the API for."""

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from runlog import LoadError

SECOND = 10**9
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
EPOCH_UNITS = {"epoch": SECOND, "epoch_ms": SECOND // 1000}
# Python 3.10 reads neither Z nor a seventh decimal.
ISO_8601 = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[T ](?P<time>\d\d:\d\d(?::\d\d)?)(?:\.(?P<fraction>\d+))?"
    r" ?(?P<zone>Z|UTC|(?P<hours>[+-]\d\d)(?::?(?P<minutes>\d\d))?)?)?"
)


class Mark(NamedTuple):
    order: int  # the counter, or nanoseconds since 1970
    text: str  # as the API wrote it
    offset: timedelta | None = timedelta()  # None for a time without a zone, which goes back to the API without one


class Delta:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.key: str = settings["key"]
        self.is_time: bool = settings["type"] == "timestamp"
        self._format: str | None = settings.get("format")
        self._unit = SECOND if self.is_time else 1

    def parse(self, value: Any) -> Mark:
        text = str(value)
        try:
            return self._parse_time(text) if self.is_time else Mark(int(text), text)
        except (ValueError, InvalidOperation):
            kind = "a timestamp; check delta's type and format" if self.is_time else "an integer; check delta's type"
            raise LoadError(f"the {self.key} {text[:50]!r} is not {kind} in sources.yml") from None

    def _parse_time(self, text: str) -> Mark:
        if iso := ISO_8601.fullmatch(text):
            zone = f"{iso['hours'] or '+00'}:{iso['minutes'] or '00'}"
            moment = datetime.fromisoformat(f"{iso['day']}T{iso['time'] or '00:00'}{zone}")
            fraction = int((iso["fraction"] or "").ljust(9, "0")[:9])
            return Mark(
                nanoseconds(moment) + fraction, text, None if iso["time"] and not iso["zone"] else moment.utcoffset()
            )
        if self._format in EPOCH_UNITS:
            return Mark(int(Decimal(text) * EPOCH_UNITS[self._format]), text)
        moment = datetime.strptime(text, self._format or "")
        return Mark(nanoseconds(moment), text, moment.utcoffset())

    def bound(self, watermark: str | None, is_inclusive: bool) -> int | str | None:
        """Returns what to ask the API for, to get all from the watermark less the lookback, or from the start."""
        floors = [self.parse(self.settings["start"])] if "start" in self.settings else []
        if watermark is not None:
            mark = self.parse(watermark)
            floors.append(mark._replace(order=mark.order - self.settings["lookback"] * self._unit))
        if not floors:
            return None
        floor = max(floors, key=lambda mark: mark.order)
        # An API may take its parameter as "after", and more records may have come that tie with the watermark.
        order = floor.order if is_inclusive else floor.order - self._unit
        if not self.is_time:
            return order if self.parse(watermark or floor.text).order < 0 else max(order, 0)
        if self._format in EPOCH_UNITS:
            return order // EPOCH_UNITS[self._format]
        moment = EPOCH + timedelta(seconds=order // SECOND)
        if not self._format:
            return moment.isoformat()[:19] + ("" if floor.offset is None else "Z")
        if "%z" not in self._format:  # the API may read it as UTC or in the record's zone, so send the earlier
            moment += min(floor.offset or timedelta(), timedelta())
        return moment.strftime(self._format)

    def is_bounded_by_clock(self, value: str | None) -> bool:
        """A counter is not, nor is a time whose zone is unknown."""
        return self.is_time and (value is None or self.parse(value).offset is not None)


def nanoseconds(moment: datetime) -> int:
    """A time without a zone counts as UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or timezone.utc) - EPOCH) // timedelta(microseconds=1) * 1000
