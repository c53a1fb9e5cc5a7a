"""Telling people that the server is compiling."""

import numba

from app.compute.compiling import is_compiling
from tests.server import eventually


def test_a_compilation_is_reported_and_a_call_is_not():
    successor = numba.njit(lambda x: x + 1)
    successor(1)
    assert is_compiling()
    eventually(lambda: not is_compiling())
    successor(2)
    assert not is_compiling()
