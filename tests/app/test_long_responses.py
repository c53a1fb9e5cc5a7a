"""Long arrays are written in pieces, and the pieces join up to the usual text."""

import json

import numpy as np

from app.http.responses import csv_numbers
from rlcore.view import to_json

NUMBERS = np.random.default_rng(0).random((40_001, 3))


def test_json_with_long_arrays_reads_back_exactly():
    value = {"text": "\0", "rows": NUMBERS, "short": np.arange(2), "flat": NUMBERS.ravel()}
    expected = {name: np.asarray(each).tolist() for name, each in value.items()} | {"text": "\0"}
    assert json.loads(to_json(value)) == expected


def test_a_long_csv_reads_back_exactly():
    lines = csv_numbers(NUMBERS.T).decode().splitlines()
    assert np.array_equal(np.loadtxt(lines, delimiter=","), NUMBERS)
