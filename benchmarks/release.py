"""This code beside the last release: jobs from POST to result, and the solver."""

import itertools
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.comparison import HEADER, compare, verdict, with_spread
from benchmarks.harness import Subject, answering, print_table, subject
from benchmarks.solving import GAMMAS, SIZES, TOLERANCE
from benchmarks.training import LONG_RUN, SWEEP, WORLDS, steps_a_second, sweep_on
from benchmarks.worlds import KINDS, Fields, scattered
from tests.app.calls import new_layout
from tests.releases import COMMITS, extract
from tests.server import ROOT

RELEASE = list(COMMITS)[-1]
ROUNDS_OF_SOLVING = 3


def _jobs(server: Subject) -> dict[str, Fields]:
    grid = new_layout(server.api, **scattered(30, slip=0.1))
    jobs = {"One long run": LONG_RUN}
    jobs |= {f"1,000 runs on {world}": sweep_on(server, world) for world in WORLDS}
    jobs["200 runs on a slippery 30×30 grid"] = {"layout": grid, "runs": 200, "seed": 0}
    for name in ("sarsa", "n_step_sarsa", "monte_carlo"):
        jobs[f"300 runs of `{name}`"] = SWEEP | {"algorithm": name, "runs": 300}
    return jobs


def _job_rows(source: Path) -> Iterator[list[str]]:
    with subject(source=source) as old, subject() as new:
        old_jobs = _jobs(old)
        for task, spec in _jobs(new).items():
            sides = partial(steps_a_second, old, old_jobs[task]), partial(steps_a_second, new, spec)
            yield compare(*sides).row(task, RELEASE, 4 / 5 if "runs" in spec else 2 / 3)


def _solver_rows(source: Path) -> Iterator[list[str]]:
    """For each kind of world, the spread is over its sizes and discounts."""
    command = [sys.executable, str(Path(__file__).with_name("solver_times.py"))]
    ratios: dict[str, list[float]] = {kind: [] for kind in KINDS}
    with (
        answering(command, PYTHONPATH=str(source)) as old,
        answering(command, PYTHONPATH=str(ROOT)) as new,
    ):
        for kind, make in KINDS.items():
            for size, shape in SIZES.items():
                (file := source / f"{kind}-{size}.json").write_text(json.dumps(make(shape)))
                for gamma in GAMMAS:
                    sides = (partial(ask, [str(file), gamma, TOLERANCE]) for ask in (old, new))
                    measured = compare(*sides, rates=False, rounds=ROUNDS_OF_SOLVING)
                    ratios[kind].append(measured.ratio)
            yield [f"`{kind}`", with_spread(ratios[kind]), ""]
    mean = statistics.geometric_mean(itertools.chain(*ratios.values()))
    yield ["The geometric mean of all", f"{mean:.2f}×", verdict(mean, 4 / 5)]


def report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        extract(RELEASE, source := Path(folder))
        print_table(HEADER, _job_rows(source))
        print_table(["Solving", f"Beside {RELEASE}", "Target"], _solver_rows(source))
