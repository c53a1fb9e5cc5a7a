"""The solver, and the first GET of a solution, beside QuantEcon on many kinds of world.

`python -m benchmarks.solving --help` shows how to run a part of it.
"""

import argparse
import contextlib
import itertools
import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Subject, duration, print_table, start_peer, subject, timed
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
_CAPS = itertools.count(1)


class Result(NamedTuple):
    """The seconds that one world takes at one γ."""

    world: str
    gamma: float
    is_grid: bool
    peer: float
    peer_finished: bool  # If not, its time and both ratios are lower bounds.
    solver: float
    first_get: float  # 0 if it was not measured.

    def cells(self) -> list[str]:
        bound = "" if self.peer_finished else "over "
        ours = [
            f"{duration(seconds)} ({bound}{self.peer / seconds:,.1f}×)" if seconds else "–"
            for seconds in (self.solver, self.first_get)
        ]
        return [self.world, f"{self.gamma:g}", bound + duration(self.peer), *ours]


def _quantecon(
    peer: "subprocess.Popen[str]", table: TransitionTable, gamma: float
) -> tuple[float, bool]:
    """The peer's seconds, and whether it finished. Its values and policy must agree with ours.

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
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "problem.npz"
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
        print(file, file=peer.stdin, flush=True)
        assert peer.stdout is not None
        response, theirs = json.loads(peer.stdout.readline()), dict(np.load(f"{file}.npz"))
    np.testing.assert_allclose(values, theirs["values"], rtol=0, atol=2 * TOLERANCE)
    if response["finished"] and values.min() >= 0:  # Tiny values need a relative check.
        seen = theirs["values"] > 1e4 * response["tolerance"]
        np.testing.assert_allclose(values[seen], theirs["values"][seen], rtol=2e-4)
    each = np.arange(len(states))
    assert right[each, solution.actions[states]].all()
    assert right[each, theirs["policy"]].all() or not response["finished"]
    return response["seconds"], response["finished"]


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
    """Each of our times is the best of three tries, as the peer's is."""
    with start_peer("quantecon_solver") as peer:
        for kind, size in itertools.product(kinds, sizes):
            fields = KINDS[kind](SIZES[size])
            table, is_grid = compile_layout(Layout(**fields)).table, "grid" in fields
            extent = "{}×{}".format(*SIZES[size]) if is_grid else f"{table.n_states:,} states"
            for gamma in gammas:
                theirs = _quantecon(peer, table, gamma)
                ours = min(timed(partial(optimum, table, gamma, TOLERANCE)) for _ in range(3))
                get = 0.0
                if server and is_grid:
                    get = min(_first_get(server, fields, gamma) for _ in range(3))
                yield Result(f"{kind}, {extent}", gamma, is_grid, *theirs, ours, get)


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
        header = ["World", "γ", "QuantEcon", "The solver", "First GET"]
        print_table(header, (result.cells() for result in shown))
    named = {f"{result.world}, γ {result.gamma:g}": result for result in results}
    solves = {name: result.peer / result.solver for name, result in named.items()}
    gets = {name: each.peer / each.first_get for name, each in named.items() if each.first_get}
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
