"""The way through a collection, and the kinds of paging in which each page names the next."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from collection import Collection, Page
from exact_json import ABSENT, find
from runlog import LoadError, RunLog, step

MAX_RESTARTS = 3
MAX_EMPTY_PAGES = 1000
REMEMBERED_TOKENS = 1000

# requests' own parser gives up at a = in a value, or a ; in the URL.
LINK = re.compile(r'<([^>]*)>((?:[^<"]|"[^"]*")*)')
REL_NEXT = re.compile(r'(?i);\s*rel\s*=\s*(?:next|"(?:[^"]* )?next(?: [^"]*)?")\s*(?:[;,]|$)')
SUGGESTS_MORE = re.compile(r"(?i)next|cursor|more|continu|token|marker|offset")


class BrokenPaging(LoadError):
    """The API does not page as the settings say, so the position that it led to cannot be trusted."""


class LostPlace(LoadError):
    """The position no longer leads to where the reader was."""


@dataclass(frozen=True)
class Selection:
    since: int | str | None = None
    undated: bool = False  # only the records that have no value for the delta key


class Pager(ABC):
    """No pager takes a short page for the last: a server may send fewer records than it was asked for."""

    is_sorted_by_delta = False  # so that a record which changes during the scan comes again at its end
    has_inclusive_bound = False
    finds_undated = False

    def __init__(self, collection: Collection, selection: Selection, log: RunLog) -> None:
        self.collection, self.selection, self.log = collection, selection, log
        self.settings: dict[str, Any] = collection.settings["paging"]
        self.restarts = 0
        self.recent: deque[Any] = deque(maxlen=REMEMBERED_TOKENS)  # what shows that the API repeats itself

    @abstractmethod
    def read(self, position: Any) -> tuple[Page, Any]:
        """Returns a page and the position after it, as JSON. None is the first position, and the one past the last."""

    def pages(self, position: Any = None) -> Iterator[tuple[Page, Any]]:
        for number in count(1):
            with step(f"page {number}"):
                try:
                    page, position = self.read(position)
                except LoadError as error:
                    # APIs refuse an expired position in every way that there is.
                    if not (isinstance(error, LostPlace) or number == 1 and position is not None):
                        raise
                    page, position = self._restart(error)
            yield page, position
            if position is None:
                return

    def _restart(self, cause: LoadError) -> tuple[Page, Any]:
        if self.restarts == MAX_RESTARTS:
            raise BrokenPaging(f"{cause}, again and again; ask the API for a fixed order under `params`")
        self.log.info(f"{cause}; going back to the first page")
        self.recent.clear()
        first = self.read(None)
        self.restarts += 1
        return first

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

    def says_more(self, page: Page, position: Any) -> bool | None:
        """Returns None where the settings name no field that says so."""
        key = "more" if "more" in self.settings else "last"
        if key not in self.settings or page.body is None and position is None:
            return None
        if (flag := find(page.body, self.settings[key])) is ABSENT:
            raise LoadError(f"HTTP {page.status} with no {self.settings[key]} in the response; check paging's `{key}`")
        return (flag not in (None, False, "", "false")) == (key == "more")

    def is_last(self, page: Page, position: Any) -> bool:
        more = self.says_more(page, position)
        if more and not page.records:
            raise LoadError("the response says that there is more, but its page is empty; follow its cursor instead")
        return more is False or not page.records

    def warn_if_cut_short(self, page: Page) -> None:
        """For a first page that seems to be the last: a misspelt field would look just the same."""
        names = [*filter(SUGGESTS_MORE.search, filled_fields(page.body)), *(["a Link header"] if linked(page) else [])]
        if names:
            self.log.warn(f"read one page only, but the response has {names[0]}; check `paging` in sources.yml")


def filled_fields(value: Any, prefix: str = "") -> list[str]:
    if isinstance(value, dict):
        return [path for name, item in value.items() for path in filled_fields(item, f"{prefix}{name}.")]
    return [prefix[:-1]] if value and not isinstance(value, list) else []


def linked(page: Page) -> str | None:
    links = LINK.findall(page.reply.response.headers.get("Link", ""))
    return next((url for url, parameters in links if REL_NEXT.search(parameters)), None)


class Single(Pager):
    def read(self, position: Any) -> tuple[Page, Any]:
        page = self.fetch({})
        if [record.data for record in page.records[:1]] != [page.body]:
            self.warn_if_cut_short(page)
        return page, None


class Cursor(Pager):
    """Each page names the next: by a token here, by a URL in the subclasses."""

    _empty_pages = 0

    def follow(self, token: Any) -> Page:
        return self.fetch({} if token is None else {self.settings["param"]: token})

    def token_in(self, page: Page) -> Any:
        return find(page.body, self.settings["next"])

    def read(self, position: Any) -> tuple[Page, Any]:
        is_resumed = position is not None and not self.recent
        page = self.follow(position)
        if position is not None and page.status >= 400:  # empty_on does not cover a page that the API promised
            raise LoadError(f"HTTP {page.status} for a page that the one before it named")
        self.recent.append(position)
        token = self._next_token(page, position)
        if is_resumed and token is None and not page.records:
            raise LostPlace("the saved position leads to nothing, and may have expired")
        self._empty_pages = 0 if page.records else self._empty_pages + 1
        if self._empty_pages >= MAX_EMPTY_PAGES:
            raise BrokenPaging(f"the API sent {MAX_EMPTY_PAGES} empty pages in a row; set paging's `more` or `last`")
        return page, token

    def _next_token(self, page: Page, position: Any) -> Any:
        token, more = self.token_in(page), self.says_more(page, position)
        if more is False:
            return None
        if token in (ABSENT, None, "") or token is False:
            if more:
                raise BrokenPaging("the response says that there is more, but not where; check paging's `next`")
            if token is ABSENT and position is None:
                self.warn_if_cut_short(page)
            return None
        if not isinstance(token, str | int):
            raise BrokenPaging(f"{self.settings['next']} in the response is no text or integer; check paging's `next`")
        if token not in self.recent:
            return token
        if token == position and not page.records and not more:  # a feed that waits at its end
            return None
        raise BrokenPaging("the API repeats a page token, so paging would never end; check `paging`, or set its `last`")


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
        return linked(page) or ABSENT
