"""The solver, and the first GET of a solution, beside QuantEcon on many kinds of world.

`python -m benchmarks.solving --help` shows how to run a part of it.
"""

import argparse
import contextlib
import itertools
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.comparison import Comparison, compare
from benchmarks.harness import Subject, peer, print_table, subject, timed
from benchmarks.worlds import KINDS, Fields
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.optimum import optimum
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.table import TransitionTable
from tests.app.calls import new_layout

SIZES = {"small": (100, 100), "medium": (150, 210), "large": (240, 330)}
GAMMAS = (0.9, 0.99, 0.999)
TOLERANCE = 1e-6
ROUNDS = 3  # There are 81 cases, and the peer may need more than a second for each turn.
_CAPS = itertools.count(1)


class Result(NamedTuple):
    """The seconds that one world takes at one γ."""

    world: str
    gamma: float
    peer_finished: bool  # If not, its time and both ratios are lower bounds.
    solver: Comparison
    first_get: Comparison | None

    def cells(self) -> list[str]:
        peer, *solver = self.solver.cells()
        first_get = self.first_get.cells()[1:] if self.first_get else ["–", "–"]
        bound = "" if self.peer_finished else "over "
        return [self.world, f"{self.gamma:g}", bound + peer, *solver, *first_get]


def _check_quantecon(
    ask: Callable[..., Any], file: Path, table: TransitionTable, gamma: float
) -> bool:
    """Give the peer its problem, check its answer against ours, and say whether it finished.

    Walls are left out of its problem. Every terminal state of these worlds absorbs.
    """
    states, solution = table.states, optimum(table, gamma, TOLERANCE)
    values = solution.values[states]
    q = action_values(table, solution.values, gamma)[states]
    right = q >= (values - 10 * TOLERANCE * np.abs(values))[:, None] - solution.margin[states, None]
    position = np.zeros(table.n_states, np.int64)
    position[states] = np.arange(len(states))
    rows = np.repeat(np.arange(table.n_states * table.n_actions), np.diff(table.offsets))
    rows = position[rows // table.n_actions] * table.n_actions + rows % table.n_actions
    np.savez(
        file,
        gamma=gamma,
        tolerance=TOLERANCE,
        rewards=np.bincount(rows, table.probability * table.reward),
        probability=table.probability,
        rows=rows,
        columns=position[table.next_state],
        values=values,
        right=right,
    )
    response, theirs = ask(str(file)), dict(np.load(f"{file}.npz"))
    np.testing.assert_allclose(values, theirs["values"], rtol=0, atol=2 * TOLERANCE)
    if response["finished"] and values.min() >= 0:  # Tiny values need a relative check.
        seen = theirs["values"] > 1e4 * response["tolerance"]
        np.testing.assert_allclose(values[seen], theirs["values"][seen], rtol=2e-4)
    each = np.arange(len(states))
    assert right[each, solution.actions[states]].all()
    assert right[each, theirs["policy"]].all() or not response["finished"]
    return response["finished"]


def _first_get(server: Subject, fields: Fields, gamma: float) -> float:
    """Compiling, solving, and sending the JSON.

    Each call posts the layout with another step cap, so nothing about it is cached.
    """
    path = f"/layouts/{new_layout(server.api, **fields, max_steps=next(_CAPS))}/solution"
    query = {"gamma": gamma, "tolerance": TOLERANCE}
    return timed(lambda: server.api.get(path, params=query).raise_for_status())


def _results(
    kinds: Sequence[str], sizes: Sequence[str], gammas: Sequence[float], server: Subject | None
) -> Iterator[Result]:
    in_turns = partial(compare, rates=False, rounds=ROUNDS)
    with peer("quantecon_solver") as ask:
        for kind, size in itertools.product(kinds, sizes):
            fields = KINDS[kind](SIZES[size])
            table, is_grid = compile_layout(Layout(**fields)).table, "grid" in fields
            extent = "{}×{}".format(*SIZES[size]) if is_grid else f"{table.n_states:,} states"
            for gamma in gammas:
                with tempfile.TemporaryDirectory() as folder:
                    file = Path(folder) / "problem.npz"
                    finished = _check_quantecon(ask, file, table, gamma)
                    theirs = partial(_seconds_of, ask, file)
                    ours = partial(timed, partial(optimum, table, gamma, TOLERANCE))
                    solver, get = in_turns(theirs, ours), None
                    if server and is_grid:
                        get = in_turns(theirs, partial(_first_get, server, fields, gamma))
                yield Result(f"{kind}, {extent}", gamma, finished, solver, get)


def _seconds_of(ask: Callable[..., Any], file: Path) -> float:
    return ask(str(file))["seconds"]


def _summary(task: str, ratios: dict[str, float], target: str) -> list[str]:
    worst = min(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values())
    return [task, f"{mean:.1f}×", f"{ratios[worst]:.1f}× ({worst})", target]


def report(
    kinds: Sequence[str] = tuple(KINDS),
    sizes: Sequence[str] = tuple(SIZES),
    gammas: Sequence[float] = GAMMAS,
    with_server: bool = True,
) -> None:
    with subject() if with_server else contextlib.nullcontext() as server:
        shown, results = itertools.tee(_results(kinds, sizes, gammas, server))
        header = ["World", "γ", "QuantEcon", "The solver", "Ratio", "First GET", "Ratio"]
        print_table(header, (result.cells() for result in shown))
    named = {f"{result.world}, γ {result.gamma:g}": result for result in results}
    solves = {name: result.solver.ratio for name, result in named.items()}
    gets = {name: each.first_get.ratio for name, each in named.items() if each.first_get}
    rows = [_summary("The solver", solves, "10× in the mean")]
    if gets:
        rows.append(_summary("First GET of a grid", gets, "4× in the mean, 2× at worst"))
    print_table(["Beside QuantEcon", "Geometric mean", "Worst", "Target"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--gammas", nargs="+", type=float, default=GAMMAS)
    parser.add_argument("--no-server", dest="with_server", action="store_false")
    report(**vars(parser.parse_args()))
