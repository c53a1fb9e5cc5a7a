"""Work in a process of its own gives its result, keeps its limits, and can be stopped."""

import mmap
import operator
import subprocess
import sys
import threading
import time

import pytest

from rlcore.exact import child_process
from rlcore.exact.child_process import call_in_child
from rlcore.stopping import Stopped, new_stop_flag, watching


def reserve(size):
    with mmap.mmap(-1, size) as pages:
        time.sleep(0.1)
        return len(pages)


def test_the_result_comes_back():
    assert call_in_child(divmod, 7, 2) == (3, 1)


def test_an_error_is_not_mistaken_for_a_limit():
    with pytest.raises(subprocess.CalledProcessError):
        call_in_child(divmod, 7, 0)


def test_too_much_time_gives_no_result(monkeypatch):
    monkeypatch.setattr(child_process, "TIME_LIMIT", 0.1)
    assert call_in_child(sum, range(10**12)) is None


@pytest.mark.skipif(sys.platform != "linux", reason="The limit is kept only on Linux.")
def test_too_much_memory_gives_no_result(monkeypatch):
    monkeypatch.setattr(child_process, "MEMORY_LIMIT", 2**26)
    assert call_in_child(operator.mul, b"x", 2**27) is None


def test_memory_that_is_only_reserved_does_not_count(monkeypatch):
    monkeypatch.setattr(child_process, "MEMORY_LIMIT", 2**28)
    assert call_in_child(reserve, 2**30) == 2**30


def test_the_child_can_be_stopped():
    flag = new_stop_flag()
    threading.Timer(0.1, flag.fill, [1]).start()
    with watching(flag), pytest.raises(Stopped):
        call_in_child(time.sleep, 60)
