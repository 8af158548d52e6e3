"""Runs the handlers of the folder in PYTHONPATH with a session that discards the rows. Takes an endpoint's settings."""

import resource
import sys
import time

import ingest


class Session:
    def sql(self, query, params=None):
        self.query = query
        return self

    def collect(self):
        if self.query.startswith("SELECT ENABLED"):
            return [(True, "s", "/rows", "", "T", sys.argv[1])]
        return [(None, None, None)] if self.query.startswith("SELECT") else [(1,)]


started = time.perf_counter()
ingest.run(Session(), "API_CONTROL", "s")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
print(time.perf_counter() - started, peak)
