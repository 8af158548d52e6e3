"""Paging by offset or page number. A record that leaves the list pulls the later ones back, past the reader. So a
position also names the last records that were read, its anchors, and each step checks that it joins on to them."""

import hashlib
from contextlib import suppress
from typing import Any

from api import Refused
from collection import Page
from paging import BrokenPaging, LostPlace, Pager

ANCHORS = 3
MAX_SEARCH_PAGES = 50  # in each direction


class Numbered(Pager):
    @property
    def first(self) -> int:
        return int(self.settings.get("start", 0))

    def fetch_at(self, number: int) -> Page:
        return self.fetch({self.settings["param"]: number})

    def search(self, anchors: list[str], around: int, stride: int) -> tuple[Page, int]:
        """Returns the nearest page that holds an anchor, and its number."""
        self.recent.clear()
        can_go_back, can_go_on = around > self.first, True
        for distance in range(stride, (MAX_SEARCH_PAGES + 1) * stride, stride):
            if can_go_back:
                at = max(around - distance, self.first)
                if holds(page := self.fetch_at(at), anchors):
                    return page, at
                can_go_back = at > self.first
            if can_go_on:
                can_go_on = False
                with suppress(Refused):  # past the end
                    if holds(page := self.fetch_at(around + distance), anchors):
                        return page, around + distance
                    can_go_on = bool(page.records)
        raise LostPlace("the records that were read last have moved or gone")

    def anchors_after(self, page: Page, position: Any) -> list[str] | None:
        """Returns None for the last page."""
        read = fingerprints(page)
        if read and read in self.recent:
            raise BrokenPaging(
                f"the API sent the same page twice; does it know the parameter {self.settings['param']}?"
            )
        self.recent.clear()
        self.recent.append(read)
        return None if self.is_last(page, position) else read[-ANCHORS:]


def fingerprints(page: Page) -> list[str]:
    return [hashlib.sha256(record.version.encode()).hexdigest()[:16] for record in page.records]


def holds(page: Page, anchors: list[str]) -> bool:
    return not set(anchors).isdisjoint(fingerprints(page))


class Offset(Numbered):
    """Pages overlap by one record."""

    def read(self, position: Any) -> tuple[Page, Any]:
        at, anchors, stride = position or (self.first, [], 0)
        page = self.fetch_at(at)
        if anchors and not holds(page, anchors):
            page, at = self.search(anchors, at, stride)
        anchors, size = self.anchors_after(page, position), len(page.records)
        if anchors is None:
            return page, None
        return page, [at + size - 1, anchors, max(size, stride)] if size > 1 else [at + 1, [], stride]


class PageNumber(Numbered):
    """Pages cannot overlap, so after each the one before it is read again."""

    def read(self, position: Any) -> tuple[Page, Any]:
        before, anchors = position or (self.first - 1, [])
        page, number = self.fetch_at(before + 1), before + 1
        if number == 1 and "start" not in self.settings:
            self.recent.clear()
        if anchors and self.settings.get("recheck", True) and not holds(page, anchors):
            again = self.fetch_at(before)
            if not holds(again, anchors):
                page, number = self.search(anchors, before, 1)
            elif fingerprints(again)[-1] not in anchors:
                page, number = again, before
        anchors = self.anchors_after(page, position)
        return page, anchors and [number, anchors]

    def fetch_at(self, number: int) -> Page:
        # Without `start`, no number and then 1: that misses nothing, whether the API counts from 0 or 1.
        return self.fetch({}) if number == 0 and "start" not in self.settings else super().fetch_at(number)
