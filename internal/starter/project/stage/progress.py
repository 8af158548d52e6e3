"""What API_CONTROL.STATE remembers between runs, and what the next scan must therefore read."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from runlog import LoadError
from warehouse import Endpoint, Saved

STATE_FORMAT = 1


@dataclass
class Scan:
    """One reading of an endpoint, which may take several runs."""

    settings: str  # a digest of those that it began under, and of the watermark
    is_sweep: bool
    stage: str = "changes"  # then "recheck" and "undated", where they are needed
    page: Any = None  # the pager's position; every page before it is stored
    parents: list[Any] = field(default_factory=list)  # how many of that page have their children stored, and a digest
    ceiling: int | None = None  # the source's clock when it began
    first_high: str | None = None  # the highest delta value of the first page
    high: str | None = None  # the next watermark
    saw_undated: bool = False
    restarts: int = 0


class Progress:
    def __init__(self, endpoint: Endpoint, saved: Saved) -> None:
        state = saved.state
        if state.get("format", STATE_FORMAT) > STATE_FORMAT:
            raise LoadError("newer handlers wrote API_CONTROL.STATE; deploy those, or set it to NULL")
        self._scope = digest(scope(endpoint))
        self._earlier = {"scope": state.get("scope", self._scope), "has_undated": state.get("has_undated", False)}
        self.has_rows = saved.has_rows
        self._keys = [each["primary_key"] for each in (endpoint.settings, endpoint.settings.get("child")) if each]
        if saved.has_rows and state.get("keys", self._keys) != self._keys:
            raise LoadError(
                "primary_key has changed, so every record would be stored again under a new key;"
                " choose a new table or empty this one, or set API_CONTROL.STATE to NULL to go ahead"
            )
        if state.get("has_rows") and not saved.has_rows:  # emptied, or dropped and created again
            state, self._earlier["scope"] = {}, None
        self.sweep_reason = self._why_sweep(endpoint.settings, saved)
        settings = digest([self._scope, saved.watermark, without(endpoint.settings, "api", "sweep")])
        self.is_resumed = (state.get("scan") or {}).get("settings") == settings
        self.scan = Scan(**state["scan"]) if self.is_resumed else Scan(settings, self.sweep_reason is not None)

    def _why_sweep(self, settings: dict[str, Any], saved: Saved) -> str | None:
        if not settings.get("delta"):
            return "it has no delta key"
        if saved.watermark is None:
            return "it has no watermark yet"
        if self._earlier["scope"] != self._scope:
            return "its settings have changed or its table was emptied"
        if self._earlier["has_undated"]:
            return "some records have no value for the delta key"
        age = saved.seconds_since_sweep
        return "a sweep is due" if settings["sweep"] and (age is None or age >= settings["sweep"]) else None

    def unfinished(self, can_resume: bool) -> dict[str, Any]:
        return self._state(**self._earlier, scan=asdict(self.scan) if can_resume else None)

    def finished(self, has_undated: bool) -> dict[str, Any]:
        return self._state(scope=self._scope, has_undated=has_undated)

    def _state(self, **parts: Any) -> dict[str, Any]:
        return {"format": STATE_FORMAT, "has_rows": self.has_rows, "keys": self._keys, **parts}


def scope(endpoint: Endpoint) -> list[Any]:
    """Returns the settings that decide which records a watermark vouches for, and where they went."""
    settings = endpoint.settings
    return [
        endpoint.table,
        settings["api"]["base_url"],
        settings["api"]["headers"],
        without(settings, "api", "sweep", "paging", "delta", "child"),
        without(settings.get("delta", {}), "lookback"),
        # A paging type that did not suit the API may have stopped early.
        [without(each["paging"], "size", "recheck") for each in (settings, settings.get("child")) if each],
        without(settings.get("child", {}), "paging"),
    ]


def without(settings: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
