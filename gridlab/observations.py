"""The observations of all the states, as one array that a network can take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridlab.errors import Error

Observation = str | Mapping[str, Any]  # `coordinates`, `features`, or a features spec.
Rows = NDArray[np.float32]

MAX_NUMBERS = 250_000_000  # One gigabyte.


def dense_rows(n_states: int, n_features: int, indices: ArrayLike, values: ArrayLike) -> Rows:
    """(states, features) the rows whose active entries the server lists."""
    if n_states * n_features > MAX_NUMBERS:
        raise Error(
            f"{n_states:,} observations of {n_features:,} features are more than "
            f"{MAX_NUMBERS:,} numbers; use fewer features"
        )
    rows = np.zeros((n_states, n_features), np.float32)
    rows[np.arange(n_states)[:, None], np.asarray(indices)] = values
    return rows
