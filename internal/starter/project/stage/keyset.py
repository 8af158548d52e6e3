"""Ways through a collection that ask for what follows the last record. They rest on its order, so they check it."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any

from collection import Collection, Page
from exact_json import find, find_each
from paging import BrokenPaging, Pager, Selection
from runlog import RunLog

Values = list[int | str]
Row = tuple[int | str, ...]


class Ordered(Pager):
    def __init__(self, collection: Collection, selection: Selection, log: RunLog, fields: list[str]) -> None:
        super().__init__(collection, selection, log)
        self.fields, self.delta = fields, collection.delta
        self._direction = -1 if self.settings.get("descending") else 1
        self.is_sorted_by_delta = self._is_delta(fields[0]) and self._direction == 1

    @abstractmethod
    def fetch_after(self, last: Values | None) -> Page: ...

    def read(self, position: Any) -> tuple[Page, Any]:
        page = self.fetch_after(position)
        columns = [self._column(page, field) for field in self.fields]
        values = list(zip(*columns, strict=True))
        for index, field in enumerate(self.fields):
            if self._is_delta(field):
                columns[index] = [record.mark and record.mark.order for record in page.records]
        self._check_order(position, values, list(zip(*columns, strict=True)))
        return page, None if self.is_last(page, position) else list(values[-1])

    def _is_delta(self, field: str) -> bool:
        return self.delta is not None and field == self.delta.key

    def _column(self, page: Page, field: str) -> list[Any]:
        values = find_each([record.data for record in page.records], field)
        if "" in values and self._is_delta(field) or not set(map(type, values)) <= {int, str}:
            raise BrokenPaging(f"a record has no {field}, by which the pages go; page by the primary key alone")
        return values

    def _check_order(self, position: Values | None, values: list[Row], ranks: list[Row]) -> None:
        read_before = self.recent.pop() if self.recent else set()
        if position:
            read_before.add(tuple(position))
            ranks.insert(0, tuple(map(self._rank, self.fields, position)))
        # Only the server knows how it sorts text, but a wrong order brings records back that were read already.
        if not is_ascending(ranks[:: self._direction]) or not read_before.isdisjoint(values):
            raise BrokenPaging(
                f"the API does not filter and sort by {', '.join(self.fields)}, so records would be missed;"
                " choose a paging type that follows the API's own cursor or next URL"
            )
        self.recent.append(set(values))

    def _rank(self, field: str, value: int | str) -> int | str:
        return self.delta.parse(value).order if self.delta and self._is_delta(field) else value


def is_ascending(ranks: list[Row]) -> bool:
    """Two that first differ in text may come in any order."""
    for first, second in pairwise(ranks):
        for a, b in zip(first, second, strict=True):
            if a != b:
                if isinstance(a, int) and isinstance(b, int) and a > b:
                    return False
                break
    return True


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

    def says_more(self, page: Page, position: Any) -> bool | None:
        return True if isinstance(find(page.body, "@odata.nextLink"), str) else None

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
