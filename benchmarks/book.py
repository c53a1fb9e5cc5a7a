"""The book's figures, from POST to curve, beside plain numpy loops; and the cost of `regrets`."""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from benchmarks.comparison import HEADER, compare
from benchmarks.harness import Subject, duration, print_table, subject, timed, train
from benchmarks.peers import book_loops
from benchmarks.training import LONG_RUN, SWEEP, steps_a_second
from tests.server import ROOT


class Figure(NamedTuple):
    spec: dict[str, Any]
    results: list[str]  # What must be read to draw it.
    loop_runs: int  # The loop does only so many of the runs, and its time is scaled up.


FIGURES = {
    "figure_6_5": Figure(
        {"layout": "maximization-bias", "episodes": 300, "runs": 10_000, "epsilon": 0.1}
        | {"sweep": {"algorithm": ["q_learning", "double_q_learning"]}},
        ["curve?window=1&variant=0", "curve?window=1&variant=1"],
        loop_runs=200,
    ),
    "figure_8_5": Figure(
        {"layout": "shortcut-maze", "total_steps": 6000, "runs": 100, "alpha": 1, "epsilon": 0.1}
        | {"changes": [{"after_steps": 3000, "layout": "shortcut-maze-after"}]}
        | {"planning_steps": 50, "sweep": {"algorithm": ["dyna_q", "dyna_q_plus"]}},
        ["curve?variant=0", "curve?variant=1"],
        loop_runs=1,
    ),
    "figure_7_2": Figure(
        {"layout": "random-walk-19", "algorithm": "n_step_td", "episodes": 10, "runs": 100}
        | {
            "sweep": {
                "n_steps": [2**power for power in range(10)],
                "alpha": [tenths / 10 or 0.02 for tenths in range(11)],
            }
        },
        ["sweep.csv?x=alpha&y=mean_error"],
        loop_runs=10,
    ),
}


def _figure_row(server: Subject, name: str, figure: Figure) -> list[str]:
    def from_post_to_curve() -> None:
        job = train(server.api, **figure.spec, seed=0)
        for path in figure.results:
            server.api.get(f"/jobs/{job['id']}/{path}").raise_for_status()

    runs, loop = figure.spec["runs"], partial(getattr(book_loops, name), figure.loop_runs)
    measured = compare(
        lambda: timed(loop) * runs / figure.loop_runs,
        partial(timed, from_post_to_curve),
        rates=False,
    )
    return measured.row(name, f"A numpy loop, from {figure.loop_runs:,} of {runs:,} runs", 100)


def _regret_rows(server: Subject) -> Iterator[list[str]]:
    for task, spec in (("One long run", LONG_RUN), ("1,000 runs of 2,000 episodes", SWEEP)):
        sides = (partial(steps_a_second, server, spec | {"metrics": m}) for m in ([], ["regrets"]))
        yield compare(*sides).row(f"{task}, with `regrets`", "No metrics", 2 / 3)


def _examples_row(server: Subject) -> list[str]:
    """The second of two passes, when every learner has been compiled."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "examples.book", "--to", folder]
        variables = os.environ | {"GRIDLAB_URL": server.server.url}
        for _ in range(2):
            seconds = timed(
                lambda: subprocess.run(
                    command, cwd=ROOT, env=variables, capture_output=True, check=True
                )
            )
    target = "120 s" + ", **missed**" * (seconds >= 120)
    return ["All of `examples/book`", duration(seconds), target]


def report() -> None:
    with subject() as server:
        figures = (_figure_row(server, *each) for each in FIGURES.items())
        print_table(HEADER, itertools.chain(figures, _regret_rows(server)))
        print_table(["Task", "gridlab", "Target"], map(_examples_row, [server]))
