"""Preparing a table's arrays to be sent as JSON."""

from typing import Any

import numpy as np

from gridlab.errors import Error
from gridlab.responses import Response


def sendable_table(fields: dict[str, Any]) -> dict[str, Any]:
    """A layout's fields, with `P`, `R` and `transitions` in forms that JSON can hold."""
    sent = fields | {name: _dense(fields[name]) for name in ("P", "R") if name in fields}
    if isinstance(rewards := sent.get("R"), np.ndarray) and rewards.dtype.kind == "f":
        _check_rewards(rewards, sent.get("P"))
    if hasattr(fields.get("coordinates"), "keys"):  # It may be a pandas DataFrame too.
        sent["coordinates"] = dict(fields["coordinates"])
    transitions = fields.get("transitions")
    if isinstance(transitions, Response):
        sent["transitions"] = transitions.json
    elif hasattr(transitions, "keys"):  # A dictionary of arrays, or a pandas DataFrame.
        sent["transitions"] = dict(fields["transitions"])
    return sent


def _dense(matrices: Any) -> Any:
    """pymdptoolbox also takes a list with one matrix for each action, which may be sparse."""
    if hasattr(matrices, "toarray"):
        return matrices.toarray()
    if isinstance(matrices, np.ndarray) and matrices.dtype != object:
        return np.ascontiguousarray(matrices)
    if not isinstance(matrices, list | tuple | np.ndarray):
        return matrices
    parts = [part.toarray() if hasattr(part, "toarray") else part for part in matrices]
    try:
        array = np.array(parts)
    except ValueError:  # The rows differ in length. The server will say which ones.
        return parts
    return array if array.dtype.kind in "if" else parts


def _check_rewards(rewards: Any, chances: Any) -> None:
    """JSON writes NaN and both infinities as `null`, which would make the action unavailable."""
    invalid = np.isnan(rewards) | np.isposinf(rewards)
    if isinstance(chances, np.ndarray) and chances.shape == rewards.shape:
        invalid &= chances != 0
    if invalid.any():
        place = np.argwhere(invalid)[0].tolist()
        raise Error(
            f"R{place} is {rewards[tuple(place)]}; give a number, or -inf for an action that is "
            "not available"
        )
