"""Threads that ask for the same value share one computation, and each can be stopped alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rlcore.cache import remember
from rlcore.stopping import Stopped, new_stop_flag, watching


@pytest.fixture
def two_callers():
    """One thread that is making a value and one that waits for it, each with its stop flag."""
    key, started, release = object(), threading.Event(), threading.Event()
    flags = {"maker": new_stop_flag(), "waiter": new_stop_flag()}

    def ask(name):
        def make():
            started.set()
            release.wait(60)
            return np.array(name)

        with watching(flags[name]):
            return remember(key, make)

    with ThreadPoolExecutor() as pool:
        maker = pool.submit(ask, "maker")
        started.wait(60)
        yield flags, maker, pool.submit(ask, "waiter"), release
        release.set()


def test_the_value_is_made_once(two_callers):
    _, maker, waiter, release = two_callers
    release.set()
    assert waiter.result(60) is maker.result(60)


def test_a_waiting_thread_stops_and_the_maker_goes_on(two_callers):
    flags, maker, waiter, release = two_callers
    flags["waiter"][0] = 1
    assert isinstance(waiter.exception(30), Stopped)
    release.set()
    assert maker.result(60) == "maker"


def test_when_the_maker_is_stopped_its_value_is_dropped_and_the_waiter_makes_its_own(two_callers):
    flags, maker, waiter, release = two_callers
    flags["maker"][0] = 1
    release.set()
    assert isinstance(maker.exception(60), Stopped)
    assert waiter.result(60) == "waiter"
