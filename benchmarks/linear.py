"""Learning with features, from POST to a graded and stored result, beside JAX."""

import os
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.comparison import HEADER, compare
from benchmarks.harness import Subject, duration, peer, print_table, subject, timed
from benchmarks.training import steps_a_second
from rlcore.exact.evaluation.grading import grade_q_tables
from rlcore.learning.train import train
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.features.kinds import read_features
from rlcore.worlds.features.matrix import feature_matrix

SARSA = {"algorithm": "semi_gradient_sarsa", "runs": 100, "total_steps": 2_000_000, "seed": 0}
TILES = {"kind": "tiles", "tilings": 8, "bins": 8}
CAR = {"layout": "mountain-car", "epsilon": 0}
# Each task, with the mean length of an episode that shows that JAX has learned.
TASKS: dict[str, tuple[dict[str, Any], int]] = {
    "mountain-car, 8 tilings": (CAR | {"features": TILES, "alpha": 0.5 / 8}, 200),
    "mountain-car, Fourier order 5": (
        CAR | {"features": {"kind": "fourier", "order": 5}, "alpha": 0.002},
        400,
    ),
    "key-and-door, 8 tilings": (
        {"layout": "key-and-door", "features": TILES | {"bins": 4}, "alpha": 0.01, "epsilon": 0.1},
        40,
    ),
}
# JAX holds all its random numbers in memory, so its runs are shorter.
PEER_STEPS = 400_000


def save_for_peer(file: Path, spec: dict[str, Any], good_length: int) -> None:
    """The same table and features, with every row of outcomes padded to one length."""
    layout = catalogue()[spec["layout"]]
    table = compile_layout(layout).table
    matrix = feature_matrix(layout, read_features(spec["features"]))
    first, last = table.offsets[:-1, None], table.offsets[1:, None] - 1
    places = np.minimum(first + np.arange(np.diff(table.offsets).max()), last)
    thresholds = np.where(places < last, table.probability[places].cumsum(axis=1), 2)
    shape = table.n_states, table.n_actions, -1
    columns = {
        name: getattr(table, name)[places].reshape(shape)
        for name in ("next_state", "reward", "terminated")
    }
    numbers = {"alpha": spec["alpha"], "epsilon": spec["epsilon"], "gamma": layout.gamma}
    np.savez(
        file,
        threshold=thresholds.reshape(shape),
        starts=table.starts,
        n_features=matrix.n_features,
        indices=matrix.indices,
        values=matrix.values,
        good_length=good_length,
        **columns | numbers,
    )


def beside_jax(server: Subject) -> Iterator[list[str]]:
    cores = os.cpu_count() or 1
    for task, (fields, good_length) in TASKS.items():
        with tempfile.TemporaryDirectory() as folder:
            save_for_peer(file := Path(folder, "world.npz"), fields, good_length)
            with peer("jax_linear", file, SARSA["runs"], PEER_STEPS, cores) as jax:
                measured = compare(jax, partial(steps_a_second, server, SARSA | fields), rounds=3)
        yield measured.row(f"SARSA on {task}", f"JAX, `pmap` over {cores} cores", 2)


def grading_share(fields: dict[str, Any]) -> str:
    """The share of a job's processor time that goes into grading its runs, on one core."""
    spec = SARSA | fields | {"runs": 16}
    train(**spec | {"runs": 8})  # This loads the kernels, and solves the world.
    began = time.process_time()
    [trained] = train(**spec)
    whole, variant = time.process_time() - began, trained.variant
    q = np.array([trained.q(run) for run in range(variant.runs)])
    began = time.process_time()
    grade_q_tables(trained.world, q, variant.gamma, variant.max_steps)
    return f"{(time.process_time() - began) / whole:.0%}"


def report() -> None:
    with subject() as server:
        post = partial(server.api.post, "/layouts/mountain-car/projection", json={})
        seconds = timed(lambda: post().raise_for_status())
        print(
            f"\nThe first projection of mountain-car took {duration(seconds)}. The target is 2 s."
        )
        print_table(HEADER, beside_jax(server))
    shares = ([task, grading_share(fields)] for task, (fields, _) in TASKS.items())
    print_table(["Task", "Share of grading"], shares)
