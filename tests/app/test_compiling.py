"""Telling people that the server is compiling."""

import time
from types import SimpleNamespace

import numba

from app.compute import compiling


def test_a_compilation_is_reported_and_a_call_is_not(monkeypatch):
    now = time.monotonic()
    monkeypatch.setattr(compiling, "time", SimpleNamespace(monotonic=lambda: now))
    successor = numba.njit(lambda x: x + 1)
    successor(1)
    assert compiling.is_compiling()
    now += 2
    assert not compiling.is_compiling()
    successor(2)
    assert not compiling.is_compiling()
