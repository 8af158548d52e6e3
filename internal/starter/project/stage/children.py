"""The collection that belongs to one record of another: its settings, with that record's fields filled in."""

import re
from typing import Any
from urllib.parse import quote

from api import Api
from collection import Collection, Record
from exact_json import ABSENT, find
from runlog import LoadError

FIELD = re.compile(r"\{([\w.@-]+)\}")


class NoValue(Exception):
    """The parent's field is null or empty, so there is nothing to ask for."""


def children_of(parent: Record, api: Api, path: str, settings: dict[str, Any]) -> Collection:
    def value(name: str) -> Any:
        found = find(parent.data, name)
        if found in (None, ""):
            raise NoValue(name)
        if found in (ABSENT, ".", "..") or isinstance(found, dict | list):
            raise LoadError(f"the parent record has no usable {name}, which sources.yml names")
        return found

    def in_body(part: Any) -> Any:  # whole values only, since GraphQL is full of braces
        if isinstance(part, dict):
            return {name: in_body(item) for name, item in part.items()}
        if isinstance(part, list):
            return list(map(in_body, part))
        return value(part[1:-1]) if isinstance(part, str) and FIELD.fullmatch(part) else part

    params = {
        name: FIELD.sub(lambda field: str(value(field[1])), given) if isinstance(given, str) else given
        for name, given in settings.get("params", {}).items()
    }
    filled = settings | {"params": params, "body": in_body(settings.get("body"))}
    return Collection(api, filled, FIELD.sub(lambda field: quote(str(value(field[1])), safe=""), path))
