"""The procedure's entry point: loads every endpoint of one source."""

import gc
import time
import uuid
from collections.abc import Callable
from contextlib import closing

from api import Api, OutOfTime
from load import Load
from runlog import LoadError, RunLog, step
from warehouse import Endpoint, Session, Warehouse


class IngestionFailed(Exception):
    """Names only the run, so that task history stays readable. The event table has the rest."""


def run(session: Session, control_table: str, source: str) -> str:
    gc.set_threshold(50_000)  # a page is thousands of objects, none of them in a cycle
    return Run(session, control_table, source, bound_secret).load_all()


def bound_secret(name: str) -> str:
    from snowflake.snowpark.secrets import get_generic_secret_string  # not there on a laptop

    return str(get_generic_secret_string(name))


class Run:
    def __init__(self, session: Session, control_table: str, source: str, secret: Callable[[str], str]) -> None:
        self._id, self._source, self._secret = str(uuid.uuid4()), source, secret
        self._warehouse = Warehouse(session, control_table, self._id)
        self._log = RunLog(self._id, source)
        self._rows = self._failed = self._unfinished = 0

    def load_all(self) -> str:
        try:
            self._load_endpoints(time.monotonic())
        except Exception as error:
            self._log.error(error)
            self._failed += 1
        summary = f"Loaded {self._rows} rows"
        if self._unfinished:
            summary += f", out of time with {self._unfinished} endpoints to go"
        self._log.turn_to("*", "*")
        self._log.info(f"{summary}; {self._failed} failed")
        if self._failed:
            raise IngestionFailed(f"Ingestion failed: run_id={self._id}") from None
        return f"{summary}: run_id={self._id}"

    def _load_endpoints(self, started: float) -> None:
        with step("read API_CONTROL"):
            endpoints = self._warehouse.endpoints(self._source)
        if endpoints is None:
            raise LoadError(f"API_CONTROL has no source {self._source}; add it to sources.yml and deploy")
        if not endpoints:
            self._log.warn("no endpoint of this source is enabled")
            return
        settings = endpoints[0].settings["api"]  # the same in each of a source's rows
        with closing(Api(settings, self._secret, started + settings["time_budget"], self._log)) as api:
            for endpoint in endpoints:
                self._log.turn_to(endpoint.name, endpoint.table)
                if self._unfinished:
                    self._log.warn("not reached within the time budget; the next run starts with it")
                    self._unfinished += 1
                elif outcome := self._load(endpoint, api):
                    self._record(endpoint, *outcome)

    def _load(self, endpoint: Endpoint, api: Api) -> tuple[str, str] | None:
        """Returns the status and the message of an endpoint that did not get to its end."""
        load = None
        try:
            with step(f"load {endpoint.name}"):
                load = Load(endpoint, api, self._warehouse, self._log)
                load.run()
        except OutOfTime:
            self._unfinished += 1
            self._log.warn("the time budget is spent; the next run goes on from here")
            return "PARTIAL", "; ".join(self._log.warnings)
        except Exception as error:  # the other endpoints still load
            self._failed += 1
            return "FAILED", self._log.error(error)
        finally:
            if load:
                self._rows += load.stored
                self._log.info(f"read {load.read} records, of which {load.stored} were stored as new")
        return None

    def _record(self, endpoint: Endpoint, status: str, message: str) -> None:
        try:
            self._warehouse.stop(endpoint, status, message)
        except Exception as error:
            self._log.error(error)
            self._failed += status != "FAILED"
