"""Telling people that the server is compiling."""

import time
from types import SimpleNamespace

import numba

from rlcore.kernel import activity


def test_a_compilation_is_reported_and_a_call_is_not(monkeypatch):
    now = time.monotonic()
    monkeypatch.setattr(activity, "time", SimpleNamespace(monotonic=lambda: now))
    successor = numba.njit(lambda x: x + 1)
    successor(1)
    assert activity.is_compiling()
    now += 2
    assert not activity.is_compiling()
    successor(2)
    assert not activity.is_compiling()
