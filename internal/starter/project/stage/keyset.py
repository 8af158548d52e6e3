"""Ways through a collection that ask for what follows the last record. They rest on its order, so they check it."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any

from collection import Collection, Page, Record
from exact_json import ABSENT, find
from paging import BrokenPaging, Pager, Selection
from runlog import RunLog

Values = list[int | str]


class Ordered(Pager):
    def __init__(self, collection: Collection, selection: Selection, log: RunLog, fields: list[str]) -> None:
        super().__init__(collection, selection, log)
        self.fields, self.delta = fields, collection.delta
        self._direction = -1 if self.settings.get("descending") else 1
        self.is_sorted_by_delta = self._is_delta(fields[0]) and self._direction == 1
        self._last_page: set[tuple[int | str, ...]] = set()

    @abstractmethod
    def fetch_after(self, last: Values | None) -> Page: ...

    def read(self, position: Any) -> tuple[Page, Any]:
        page = self.fetch_after(position)
        values = [self._values(record) for record in page.records]
        self._check_order([position] if position else [], values)
        # A server may send fewer records than it was asked for, so only an empty page is the end.
        return page, values[-1] if values and self.says_more(page) is not False else None

    def _is_delta(self, field: str) -> bool:
        return self.delta is not None and field == self.delta.key

    def _values(self, record: Record) -> Values:
        values = [find(record.data, field) for field in self.fields]
        if None in values or ABSENT in values:
            raise BrokenPaging(
                f"a record lacks one of {', '.join(self.fields)}, by which the pages go; page by the primary key alone"
            )
        return [value if isinstance(value, int) else str(value) for value in values]

    def _check_order(self, before: list[Values], values: list[Values]) -> None:
        distinct = set(map(tuple, values))
        ranks = [self._rank(each) for each in before + values]
        is_ordered = all(self._direction * compare(a, b) <= 0 for a, b in pairwise(ranks))
        # Only the server knows how it sorts text, but a wrong order brings records back that were read already.
        if not is_ordered or distinct & (self._last_page | set(map(tuple, before))):
            raise BrokenPaging(
                f"the API does not filter and sort by {', '.join(self.fields)}, so records would be missed;"
                " choose a paging type that follows the API's own cursor or next URL"
            )
        self._last_page = distinct

    def _rank(self, values: Values) -> Values:
        pairs = zip(self.fields, values, strict=True)
        return [
            self.delta.parse(value).order if self.delta and self._is_delta(field) else value for field, value in pairs
        ]


def compare(first: Values, second: Values) -> int:
    """Returns 0 also where the two first differ in text."""
    for a, b in zip(first, second, strict=True):
        if a != b:
            return a - b if isinstance(a, int) and isinstance(b, int) else 0
    return 0


class Keyset(Ordered):
    def __init__(self, collection: Collection, selection: Selection, log: RunLog) -> None:
        after = collection.settings["paging"]["after"]
        self._params = [param for param, _ in after]
        super().__init__(collection, selection, log, [field for _, field in after])

    def fetch_after(self, last: Values | None) -> Page:
        return self.fetch(dict(zip(self._params, last, strict=True)) if last else {})


class OData(Ordered):
    has_inclusive_bound = True
    finds_undated = True

    def __init__(self, collection: Collection, selection: Selection, log: RunLog) -> None:
        leading = [collection.delta.key] if collection.delta and not selection.undated else []
        super().__init__(collection, selection, log, list(dict.fromkeys(leading + collection.key_fields)))

    def fetch_after(self, last: Values | None) -> Page:
        query = {"$orderby": ",".join(map(name, self.fields)), "$top": self.settings.get("size", 500)}
        own = self.collection.settings.get("params", {}).get("$filter")
        if conditions := list(filter(None, [own, self._selected(last), last and self._after(self.fields, last)])):
            query["$filter"] = " and ".join(f"({each})" for each in conditions) if conditions[1:] else conditions[0]
        return self.collection.fetch(query)

    def _selected(self, last: Values | None) -> str | None:
        if self.delta is None:
            return None
        key, since = self.delta.key, self.selection.since
        if self.selection.undated:
            return f"{name(key)} eq null"
        if last:
            return None
        return f"{name(key)} ne null" if since is None else f"{name(key)} ge {self._literal(key, since)}"

    def _after(self, fields: list[str], values: Values) -> str:
        field, literal = name(fields[0]), self._literal(fields[0], values[0])
        if len(fields) == 1:
            return f"{field} gt {literal}"
        rest = self._after(fields[1:], values[1:])
        return f"{field} gt {literal} or ({field} eq {literal} and {rest if len(fields) == 2 else f'({rest})'})"

    def _literal(self, field: str, value: int | str) -> str:
        is_bare = isinstance(value, int) or self._is_delta(field)
        template: str = self.settings.get("literals", {}).get(field, "{value}" if is_bare else "'{value}'")
        return template.replace("{value}", str(value).replace("'", "''"))


def name(field: str) -> str:
    return field.replace(".", "/")
