"""The records that wait for the next commit."""

import json
import time
from json.encoder import encode_basestring_ascii as quote

from collection import Record

MAX_BYTES = 900_000  # Snowflake cannot retry a statement of more than 1 MB
MAX_WAIT_SECONDS = 60


class Batch:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str | None], str] = {}
        self._bytes, self._opened = 0, time.monotonic()

    @property
    def rows(self) -> list[str]:
        return list(self._rows.values())

    @property
    def is_old(self) -> bool:
        return time.monotonic() - self._opened > MAX_WAIT_SECONDS

    def add(self, record: Record, parent: Record | None) -> bool:
        """Returns False for a record that belongs in the next batch."""
        key, changed = key_text(parent.key + record.key if parent else record.key), record.mark and record.mark.text
        parent_key, delta = quote(key_text(parent.key)) if parent else "null", quote(changed) if changed else "null"
        row = f'[{record.text},{quote(key)},{parent_key},{delta},"{record.hash}"]'
        if (waiting := self._rows.get((key, changed))) is not None:
            return waiting == row  # one that has changed since must be stored later
        if self._rows and self._bytes + len(row) > MAX_BYTES:
            return False
        self._rows[key, changed] = row
        self._bytes += len(row) + 1
        return True


def key_text(key: tuple[str, ...]) -> str:
    return key[0] if len(key) == 1 else json.dumps(key, separators=(",", ":"), ensure_ascii=False)
