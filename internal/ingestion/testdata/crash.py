"""Appended to ingest.py. The source "s MODE N" makes the Nth SQL or HTTP call go wrong."""

import os

import batch
import ingest
import requests

batch.MAX_BYTES = 900  # a few records, so that batches end inside pages


def run(session, control_table, words):
    source, mode, point = words.split()
    calls = []

    def guarded(kind, call):
        calls.append(kind)
        if len(calls) != int(point):
            return call()
        if mode == "kill":
            os._exit(1)
        call()
        raise OSError("injected")

    class Session:
        def sql(self, query, params=None):
            self.query = session.sql(query, params=params)
            return self

        def collect(self):
            return guarded("sql", self.query.collect)

    send = requests.Session.send
    requests.Session.send = lambda *args, **options: guarded("http", lambda: send(*args, **options))
    ingest.Run(Session(), control_table, source, ingest.bound_secret).load_all()
    return " ".join(calls)
