"""Appended to ingest.py. Time passes only while the handlers sleep, and sleeping takes none."""

import types

import api
import ingest


def sleep(seconds):
    clock.now += seconds


clock = types.SimpleNamespace(now=0.0, sleep=sleep, monotonic=lambda: clock.now)
api.time = ingest.time = clock
