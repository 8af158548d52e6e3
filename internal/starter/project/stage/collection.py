"""One list of records in an API: how to ask for a part of it, and the records in a reply."""

import copy
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import exact_json
from api import Api, Reply
from delta import Delta, Mark
from exact_json import ABSENT, find, find_each
from runlog import LoadError


@dataclass(slots=True)
class Record:
    data: dict[str, Any]
    key: tuple[str, ...]
    mark: Mark | None
    text: str
    hash: str

    @property
    def version(self) -> str:
        """The same for as long as the record keeps its place in the list."""
        return json.dumps([self.key, self.mark and self.mark.text])


@dataclass(frozen=True)
class Page:
    records: list[Record]
    body: Any
    reply: Reply

    @property
    def status(self) -> int:
        return self.reply.response.status_code


class Collection:
    def __init__(self, api: Api, settings: dict[str, Any], path: str) -> None:
        self.api, self.settings, self._path = api, settings, path
        self.key_fields: list[str] = settings["primary_key"]
        self.delta = Delta(settings["delta"]) if settings.get("delta") else None

    def fetch(self, params: dict[str, Any], url: str | None = None) -> Page:
        """Asks with the settings' own parameters and these. A URL from the API has its query already."""
        settings = self.settings
        query, body = dict(settings.get("params", {})), copy.deepcopy(settings.get("body"))
        for name, value in params.items():
            if body is not None and settings.get("send_in") != "query":
                put(body, name, value)
            else:
                query[name] = value
        empty_on = settings.get("empty_on", [])
        reply = self.api.request(settings["method"], url or self.api.url(self._path, query), body, empty_on)
        if reply.response.status_code in (204, *empty_on):
            return Page([], None, reply)
        answer = self.api.parse(reply)
        records = self._records(self._items(answer))
        self._check_unique(records)
        return Page(records, answer, reply)

    def _items(self, answer: Any) -> list[Any]:
        path = self.settings.get("records")
        items = find(answer, path) if path else answer
        # Some APIs send errors with a 200. GraphQL adds them to data in which what failed is null.
        errors = isinstance(answer, dict) and path and (answer.get("errors") or answer.get("error"))
        if errors and (not isinstance(items, list) or "query" in (self.settings.get("body") or {})):
            raise LoadError(f"the response reports an error: {self.api.excerpt(exact_json.write_each([errors])[0])}")
        if isinstance(items, list):
            return items
        if (items is ABSENT or items is None) and "no_list" in self.settings.get("empty_on", []):
            return []
        if isinstance(items, dict) and self.settings["paging"]["type"] == "single":
            return [items]
        where = f"at {path}" if path else "at its top"
        raise LoadError(f"the response has no list {where}; it holds {outline(answer)}. Check `records` in sources.yml")

    def _records(self, items: list[Any]) -> list[Record]:
        """Works a column at a time, which is quicker in Python."""
        keys = zip(*(self._keys(items, field) for field in self.key_fields), strict=True)
        marks: list[Mark | None] = [None] * len(items)
        if delta := self.delta:
            marks = [None if each in (None, ABSENT, "") else delta.parse(each) for each in find_each(items, delta.key)]
        texts = exact_json.write_each(items)
        hashes = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
        return list(map(Record, items, keys, marks, texts, hashes))

    def _keys(self, items: list[Any], field: str) -> list[str]:
        values = find_each(items, field)
        for item, value in zip(items, values, strict=True):
            if not isinstance(value, (str, int)):
                raise LoadError(
                    f"a record has no value for {field}; it holds {outline(item)}."
                    " Check `primary_key` and `records` in sources.yml"
                )
        return list(map(str, values))

    def _check_unique(self, records: list[Record]) -> None:
        if len({(record.key, record.mark) for record in records}) < len({record.hash for record in records}):
            raise LoadError(
                f"two different records of one page have the same {', '.join(self.key_fields)};"
                " `primary_key` in sources.yml must list fields that tell all records apart"
            )


def put(body: Any, path: str, value: Any) -> None:
    name, dot, rest = path.partition(".")
    if isinstance(body, list) and name.isdecimal() and int(name) < len(body):
        if dot:
            put(body[int(name)], rest, value)
        else:
            body[int(name)] = value
    elif not isinstance(body, dict):
        raise LoadError(f"the body in sources.yml has no place for the parameter {path}")
    elif dot:
        put(body.setdefault(name, {}), rest, value)
    else:
        body[name] = value


def outline(value: Any) -> str:
    """Names the fields but never their values, which may be personal."""
    return ", ".join(list(value)[:20]) or "no fields" if isinstance(value, dict) else f"a JSON {type(value).__name__}"
