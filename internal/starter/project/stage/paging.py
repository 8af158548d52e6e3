"""Ways through a collection that the API leads or numbers. None of them takes a short page for the last."""

import hashlib
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import Any

from collection import Collection, Page
from exact_json import ABSENT, find
from runlog import LoadError, RunLog

MAX_EMPTY_PAGES = 1000
REMEMBERED_TOKENS = 1000
MAX_RESTARTS = 3
ANCHORS = 3


class BrokenPaging(LoadError):
    """The API does not page as the settings say, so the position that it led to cannot be trusted."""


@dataclass(frozen=True)
class Selection:
    since: int | str | None = None
    undated: bool = False  # only the records that have no value for the delta key


class Pager(ABC):
    is_sorted_by_delta = False  # so that a record which changes during the scan comes again at its end
    has_inclusive_bound = False
    finds_undated = False
    positions_expire = False

    def __init__(self, collection: Collection, selection: Selection, log: RunLog) -> None:
        self.collection, self.selection, self.log = collection, selection, log
        self.settings: dict[str, Any] = collection.settings["paging"]

    @abstractmethod
    def read(self, position: Any) -> tuple[Page, Any]:
        """Returns a page and the position after it, as JSON. None is the first position, and the one past the last."""

    def fetch(self, params: dict[str, Any], url: str | None = None) -> Page:
        size = {self.settings["size_param"]: self.settings["size"]} if "size_param" in self.settings else {}
        return self.collection.fetch(size | self._selecting() | params, url)

    def _selecting(self) -> dict[str, Any]:
        delta = self.collection.delta.settings if self.collection.delta else {}
        if self.selection.undated:
            return dict(delta["nulls"])
        if (since := self.selection.since) is None:
            return {}
        return {delta["param"]: delta["template"].replace("{value}", str(since)) if "template" in delta else since}

    def says_more(self, page: Page) -> bool | None:
        if "more" not in self.settings or page.body is None:
            return None
        if not isinstance(more := find(page.body, self.settings["more"]), bool):
            raise BrokenPaging(f"the response has no true or false at {self.settings['more']}; check paging's `more`")
        return more

    def warn_if_cut_short(self, page: Page) -> None:
        """For a first page that seems to be the last: a misspelt field would look just the same."""
        names = [name for name in filled_fields(page.body) if "next" in name.lower() or "cursor" in name.lower()]
        if "next" in page.reply.response.links:
            names.append("a Link header")
        if names:
            self.log.warn(f"read one page only, but the response has {names[0]}; check `paging` in sources.yml")


def filled_fields(value: Any, prefix: str = "") -> list[str]:
    if isinstance(value, dict):
        return [path for name, item in value.items() for path in filled_fields(item, f"{prefix}{name}.")]
    return [prefix[:-1]] if value and not isinstance(value, list) else []


class Single(Pager):
    def read(self, position: Any) -> tuple[Page, Any]:
        page = self.fetch({})
        if [record.data for record in page.records[:1]] != [page.body]:
            self.warn_if_cut_short(page)
        return page, None


class Cursor(Pager):
    """Each page names the next: by a token here, by a URL in the subclasses."""

    positions_expire = True

    def __init__(self, collection: Collection, selection: Selection, log: RunLog) -> None:
        super().__init__(collection, selection, log)
        self._followed: deque[Any] = deque(maxlen=REMEMBERED_TOKENS)
        self._empty_pages = 0

    def follow(self, token: Any) -> Page:
        return self.fetch({} if token is None else {self.settings["param"]: token})

    def token_in(self, page: Page) -> Any:
        return find(page.body, self.settings["next"])

    def read(self, position: Any) -> tuple[Page, Any]:
        if position is None:
            self._followed.clear()
        page = self.follow(position)
        self._followed.append(position)
        token, more = self.token_in(page), self.says_more(page)
        if more is False:
            return page, None
        if token in (ABSENT, None, "") or token is False:
            if more:
                raise BrokenPaging("the response says that there is more, but not where; check paging's `next`")
            if token is ABSENT and position is None:
                self.warn_if_cut_short(page)
            return page, None
        if not isinstance(token, str | int):
            raise BrokenPaging(f"{self.settings['next']} in the response is no text or integer; check paging's `next`")
        if token in self._followed:
            if token == position and not page.records and not more:  # a feed that waits at its end
                return page, None
            raise BrokenPaging("the API repeats a page token, so paging would never end; check `paging` in sources.yml")
        self._empty_pages = 0 if page.records else self._empty_pages + 1
        if self._empty_pages >= MAX_EMPTY_PAGES:
            raise BrokenPaging(f"the API sent {MAX_EMPTY_PAGES} empty pages in a row; set paging's `more`")
        return page, token


class NextUrl(Cursor):
    def follow(self, token: Any) -> Page:
        return self.fetch({}, token)

    def link_in(self, page: Page) -> Any:
        return super().token_in(page)

    def token_in(self, page: Page) -> Any:
        link = self.link_in(page)
        return self.collection.api.resolve(page.reply, link) if link and isinstance(link, str) else link


class LinkHeader(NextUrl):
    def link_in(self, page: Page) -> Any:
        links = page.reply.response.links.values()
        return next((link["url"] for link in links if "next" in link.get("rel", "").lower().split()), ABSENT)


class Numbered(Pager):
    """Records that leave the list pull later ones back, past the reader. So a position also names the last
    records that were read, and the reader steps back until it finds one of them again."""

    def __init__(self, collection: Collection, selection: Selection, log: RunLog) -> None:
        super().__init__(collection, selection, log)
        self.last_read: list[str] = []
        self._restarts = 0

    def fetch_at(self, number: int) -> Page:
        return self.fetch({self.settings["param"]: number})

    def find_anchors(self, anchors: list[str], number: int, first: int, stride: int) -> tuple[Page, int]:
        for at in range(number, first, -stride):
            page = self.fetch_at(at)
            if not set(anchors).isdisjoint(fingerprints(page)):
                return page, at
            self.last_read = []
        self._restarts += number > first
        if self._restarts > MAX_RESTARTS:
            raise BrokenPaging("the API's order keeps changing, so records would be missed; sort it under `params`")
        return self.fetch_at(first), first

    def is_last(self, page: Page) -> bool:
        read = fingerprints(page)
        if read and read == self.last_read:
            raise BrokenPaging(
                f"the API sent the same page twice; does it know the parameter {self.settings['param']}?"
            )
        self.last_read, more = read, self.says_more(page)
        if more and not read:
            raise BrokenPaging("the response says that there is more, but its page is empty")
        return not read or more is False


def fingerprints(page: Page) -> list[str]:
    return [hashlib.sha256(record.version.encode()).hexdigest()[:16] for record in page.records]


class Offset(Numbered):
    """Pages overlap by one record, so every request checks that nothing slipped between them."""

    def read(self, position: Any) -> tuple[Page, Any]:
        first = self.settings.get("start", 0)
        at, anchors, stride = position or (first, [], 0)
        page, at = self.find_anchors(anchors, at - 1, first, stride) if anchors else (self.fetch_at(at), at)
        if self.is_last(page):
            return page, None
        size = len(page.records)
        return page, [at + size, self.last_read[-ANCHORS:] if size > 1 else [], max(size, stride)]


class PageNumber(Numbered):
    """Pages cannot overlap, so only a resumed scan, which may have waited a day, checks its place."""

    def read(self, position: Any) -> tuple[Page, Any]:
        first = self.settings.get("start")
        if position is None:
            page, number = self.fetch_at(first or 0), first or 0
        elif self.last_read:
            number = position[0] + 1
            page = self.fetch_at(number)
            if first is None and number == 1:
                self.last_read = []
        else:
            page, number = self.find_anchors(position[1], position[0], first or 0, 1)
        return page, None if self.is_last(page) else [number, self.last_read[-ANCHORS:]]

    def fetch_at(self, number: int) -> Page:
        # Without `start`, no number and then 1: that misses nothing, whether the API counts from 0 or 1.
        return self.fetch({}) if number == 0 and "start" not in self.settings else super().fetch_at(number)
