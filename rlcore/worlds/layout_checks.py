"""The checks of single fields of a layout, against its size and its form."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.refusal import Refusal, quoted
from rlcore.spec import SUM_TOLERANCE
from rlcore.worlds.tiles import DEFAULT_TILES, Tile

_LARGEST_COORDINATE = 1e15  # Every whole number up to it is exact.


def check_start(start: Floats, n_states: int) -> None:
    if start.shape != (n_states,):
        detail = f"`start` must list one probability for each of the {n_states} states"
        raise Refusal("bad_table", detail, "start")
    if not np.all(start >= 0) or abs(start.sum() - 1) > SUM_TOLERANCE:
        detail = f"`start` sums to {start.sum():g}; it must hold probabilities that sum to 1"
        raise Refusal("bad_table", detail, "start")


def check_names(names: list[str], count: int, what: str) -> None:
    if not len(names) == len(set(names)) == count:
        detail = f"`{what}_names` must hold {count} different names, one for each {what}"
        raise Refusal("bad_table", detail, f"{what}_names")


def check_cells(cells: list[list[int] | None], n_states: int) -> None:
    if len(cells) != n_states or not any(cells):
        detail = (
            f"`cells` must hold a [row, column] or null for each of the {n_states} states, and at "
            "least one [row, column]"
        )
        raise Refusal("bad_table", detail, "cells")
    owners: dict[tuple[int, ...], int] = {}
    for state, cell in enumerate(cells):
        if cell is not None and (other := owners.setdefault(tuple(cell), state)) != state:
            detail = f"states {other} and {state} both have the cell {cell}; give each its own"
            raise Refusal("bad_table", detail, "cells")


def check_goals(goals: list[int], n_states: int, horizon: int | None) -> None:
    for goal in goals:
        if not 0 <= goal < n_states:
            detail = f"`goals` holds {goal}, but the states are 0 to {n_states - 1}"
            raise Refusal("bad_table", detail, "goals")
    if horizon and len(set(goals)) == n_states:
        detail = "every state is a goal, so reaching the horizon would be a success; remove `goals`"
        raise Refusal("bad_table", detail, "goals")


def check_coordinates(coordinates: dict[str, Floats], n_states: int, horizon: int | None) -> None:
    for name, values in coordinates.items():
        if values.shape != (n_states,):
            fault = f"must list one number for each of the {n_states:,} states"
        elif not (usable := np.abs(values) <= _LARGEST_COORDINATE).all():
            fault = f"needs a number within ±{_LARGEST_COORDINATE:g} for state {usable.argmin()}"
        elif name == "t" and horizon:
            fault = "has the name of the one that `horizon` adds; rename it"
        else:
            continue
        raise Refusal("bad_table", f"the coordinate {quoted(name)} {fault}", f"coordinates.{name}")


def check_routes_stay_open(tiles: dict[str, Tile], moves: list[str], wind: list[int]) -> None:
    """Refuse the rules under which a family's grids might have no route to the goal."""
    if any(wind):
        detail = "wind could leave a family's worlds with no route; remove `wind`"
        raise Refusal("bad_family", detail, "wind")
    if not {"up", "down", "left", "right"} <= set(moves):
        detail = "a family's routes need the actions up, down, left and right; list all four"
        raise Refusal("bad_family", detail, "action_names")
    for symbol in ".#XSG":
        if tiles[symbol].kind != (kind := DEFAULT_TILES[symbol].kind):
            detail = f"in a family, {quoted(symbol)} is a {kind}; change only its reward"
            raise Refusal("bad_family", detail, f"tiles.{symbol}")
