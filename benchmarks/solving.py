"""The solver, and the first GET of a solution, beside QuantEcon. All at γ 0.99, to 1e-6."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import worlds
from benchmarks.harness import Ratio, Subject, run_peer, timed
from rlcore.arrays import Floats
from rlcore.exact.solver.optimum import optimum
from rlcore.exact.warm import warm_up
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.table import Table
from tests.app.calls import new_layout

# A name, the layout, and the targets for the solver and for the first GET, where there is one.
CASES = [
    ("slippery 100²", partial(worlds.scattered, 100, slip=0.2), 3, 2),
    ("slippery 316²", partial(worlds.scattered, 316, slip=0.2), 3, 2),
    ("slippery 1000²", partial(worlds.scattered, 1000, slip=0.2), 3, 2),
    ("a maze of 315²", partial(worlds.maze, 315), 1, None),
    ("a slippery maze of 315²", partial(worlds.maze, 315, slip=0.2), 1, None),
    ("a random table of 1,000 states", partial(worlds.random_table, 1000), 1, None),
    ("a random table of 30,000 states", partial(worlds.random_table, 30_000), 1, None),
]


def _quantecon(table: Table) -> tuple[float, Floats]:
    """Its seconds and its values. Walls are left out of its problem; terminals here all absorb."""
    position = np.zeros(table.n_states, np.int64)
    position[table.states] = np.arange(len(table.states))
    rows = np.repeat(np.arange(table.n_states * table.n_actions), np.diff(table.offsets))
    rows = position[rows // table.n_actions] * table.n_actions + rows % table.n_actions
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "problem.npz"
        np.savez(
            file,
            actions=table.n_actions,
            rewards=np.bincount(rows, table.probability * table.reward),
            probability=table.probability,
            rows=rows,
            columns=position[table.next_state],
        )
        return run_peer("quantecon_solver", file), np.load(f"{file}.npy")


def _first_get(subject: Subject, fields: worlds.Fields) -> float:
    """Compiling, solving, and sending the JSON: the best of three, as for the peer.

    Each try is of a layout with another step cap, so nothing about it is cached.
    """
    seconds = []
    for cap in (1, 2, 3):
        path = f"/layouts/{new_layout(subject.api, **fields, max_steps=cap)}/solution"
        get = partial(subject.api.get, path, params={"gamma": 0.99, "tolerance": 1e-6})
        seconds.append(timed(lambda get=get: get().raise_for_status()))
    return min(seconds)


def ratios(subjects: list[Subject]) -> Iterator[Ratio]:
    warm_up()
    for name, make, solver_target, get_target in CASES:
        fields = make()
        table = compile_layout(Layout(**fields)).table
        theirs, expected = _quantecon(table)
        solve = partial(optimum, table, 0.99, 1e-6)
        np.testing.assert_allclose(solve().values[table.states], expected, rtol=0, atol=2e-6)
        ours = min(timed(solve) for _ in range(3))
        yield Ratio(f"Solve {name}", "QuantEcon", theirs, [ours], solver_target, rates=False)
        if get_target:
            gets = [_first_get(subject, fields) for subject in subjects]
            yield Ratio(f"First GET, {name}", "QuantEcon", theirs, gets, get_target, rates=False)
