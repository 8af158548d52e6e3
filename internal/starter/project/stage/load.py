"""Loads one endpoint. The position never gets ahead of the stored rows, and the watermark moves only at the end.
Whatever is read twice is stored once, so every doubt is settled by reading again."""

import json
import re

from api import Api, OutOfTime
from batch import Batch
from children import NoValue, children_of
from collection import Collection, Page, Record
from delta import nanoseconds
from keyset import Keyset, OData
from numbered import Offset, PageNumber
from paging import BrokenPaging, Cursor, LinkHeader, NextUrl, Pager, Selection, Single
from progress import Progress, digest
from runlog import LoadError, RunLog, step
from warehouse import Endpoint, Warehouse

PAGERS: dict[str, type[Pager]] = {
    "odata": OData,
    "keyset": Keyset,
    "cursor": Cursor,
    "next_url": NextUrl,
    "link_header": LinkHeader,
    "offset": Offset,
    "page": PageNumber,
    "single": Single,
}


class Load:
    def __init__(self, endpoint: Endpoint, api: Api, warehouse: Warehouse, log: RunLog) -> None:
        self._endpoint, self._api, self._warehouse, self._log = endpoint, api, warehouse, log
        self._collection = Collection(api, endpoint.settings, endpoint.path)
        self._delta = self._collection.delta
        self._batch = Batch()
        self.read = self.stored = 0
        self._statuses: set[int] = set()  # of the pages whose records go into the table
        saved = warehouse.claim(endpoint)
        self._progress = Progress(endpoint, saved)
        self._scan = self._progress.scan
        self._watermark = None if self._scan.is_sweep else saved.watermark

    def run(self) -> None:
        if self._progress.is_resumed:
            self._log.info("going on where the last run stopped")
        elif self._scan.is_sweep:
            self._log.info(f"reading all of it, as {self._progress.sweep_reason}")
        else:
            self._log.info(f"reading what changed from {self._watermark} on")
        earlier_restarts = self._scan.restarts
        try:
            has_undated = self._read_stages()
        except LoadError as error:
            self._commit(can_resume=not isinstance(error, BrokenPaging))
            raise
        except OutOfTime:
            self._commit()
            if 0 < earlier_restarts < self._scan.restarts or not self._can_save_position():
                raise LoadError(
                    "the time budget is spent, and this API does not let a later run go on from here;"
                    " raise time_budget, or read less with delta's start"
                ) from None
            raise
        if self._scan.is_sweep and min(self._statuses, default=200) >= 400:
            self._log.warn(f"every request was answered with {min(self._statuses)}; check the path")
        state, note = self._progress.finished(has_undated), "; ".join(self._log.warnings)
        self.stored += self._warehouse.complete(
            self._endpoint, self._batch.rows, state, self._next_watermark(), self._scan.is_sweep, note
        )

    def _read_stages(self) -> bool:
        """Returns whether there are records that only a full reading finds."""
        scan, delta = self._scan, self._delta
        pager = self._pager(self._collection, Selection())
        if delta is None:
            self._read_pages("read", Selection())
            return False
        if scan.stage == "changes":
            with step("read the watermark"):
                since = delta.bound(self._watermark, pager.has_inclusive_bound)
            self._read_pages("read all" if since is None else f"read {delta.key} from {since}", Selection(since))
            scan.stage = "recheck"
        if scan.stage == "recheck":
            # A record may have changed behind the reader, and another after it ahead of the reader. Each such change
            # lies above all that the first page held.
            if not (delta.is_bounded_by_clock(scan.high) or pager.is_sorted_by_delta or scan.high == scan.first_high):
                since = delta.bound(scan.first_high or self._watermark, pager.has_inclusive_bound)
                self._read_pages(f"read {delta.key} from {since} again", Selection(since))
            scan.stage = "undated"
        nulls = delta.settings.get("nulls")
        if nulls == "ignore":
            return False
        if nulls or pager.finds_undated:
            self._read_pages(f"read the records without {delta.key}", Selection(undated=True))
            return False
        if scan.saw_undated:
            self._log.warn(f"some records have no {delta.key}, so every run reads all; check delta's key, or set nulls")
        return scan.saw_undated

    def _pager(self, collection: Collection, selection: Selection) -> Pager:
        return PAGERS[collection.settings["paging"]["type"]](collection, selection, self._log)

    def _read_pages(self, description: str, selection: Selection) -> None:
        scan, pager = self._scan, self._pager(self._collection, selection)
        earlier_restarts = scan.restarts
        with step(description):
            for page, after in pager.pages(scan.page):
                scan.restarts = earlier_restarts + pager.restarts
                if scan.ceiling is None:
                    self._fix_window(page)
                if "child" in self._endpoint.settings:
                    self._read_children(page.records)
                else:
                    self._add(page, None)
                if scan.stage == "changes":
                    scan.high = self._highest(page, scan.high)
                    scan.saw_undated |= any(record.mark is None for record in page.records)
                scan.page, scan.parents = after, []
                if after is not None and self._batch.is_old:
                    self._commit()

    def _fix_window(self, first: Page) -> None:
        self._scan.ceiling = nanoseconds(first.reply.began)
        self._scan.first_high = self._highest(first, None)

    def _highest(self, page: Page, so_far: str | None) -> str | None:
        if self._delta is None:
            return None
        marks = [record.mark for record in page.records if record.mark]
        if self._delta.is_time:  # a later time is a change during the scan, or a wrong date
            marks = [mark for mark in marks if mark.order <= (self._scan.ceiling or 0)]
        if so_far is not None:
            marks.append(self._delta.parse(so_far))
        return max(marks, key=lambda mark: mark.order).text if marks else None

    def _next_watermark(self) -> str | None:
        known = [self._delta.parse(text) for text in (self._watermark, self._scan.high) if self._delta and text]
        return max(known, key=lambda mark: mark.order).text if known else None

    def _read_children(self, parents: list[Record]) -> None:
        digests = [""]
        for parent in parents:
            digests.append(digest([digests[-1], parent.version]))
        done, expected = self._scan.parents or (0, "")
        if digests[done : done + 1] != [expected]:  # the page has changed since the last run
            done = 0
        for count, parent in enumerate(parents[done:], done + 1):
            with step(f"children of {', '.join(parent.key)}"):
                try:
                    children = children_of(
                        parent, self._api, self._endpoint.child_path, self._endpoint.settings["child"]
                    )
                except NoValue as field:
                    self._log.warn(f"some parents have no value for {field}, and so no children")
                    continue
                for page, _ in self._pager(children, Selection()).pages():
                    self._add(page, parent)
            self._scan.parents = [count, digests[count]]
            if self._batch.is_old:
                self._commit()

    def _add(self, page: Page, parent: Record | None) -> None:
        for record in page.records:
            while not self._batch.add(record, parent):
                self._commit()
            self._progress.has_rows = True
        self.read += len(page.records)
        self._statuses.add(page.status)

    def _can_save_position(self) -> bool:
        """Others may read API_CONTROL. A host's name is no secret, though it may hold the user's."""
        return not self._log.holds_secret(re.sub(r"://[^/@]*/", "", json.dumps(self._scan.page)))

    def _commit(self, can_resume: bool = True) -> None:
        state = self._progress.unfinished(can_resume and self._can_save_position())
        self.stored += self._warehouse.save(self._endpoint, self._batch.rows, state)
        self._batch = Batch()
