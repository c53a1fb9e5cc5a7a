"""Training: each learner and metric, a job's results, sweep figures, and long lists of jobs."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

from benchmarks import worlds
from benchmarks.harness import print_table, rate, train
from benchmarks.timings.interfaces import CURVE, Call, Interfaces, print_timings
from tests.app.calls import new_layout

STEPS = 300_000  # Of each run whose rate is measured.
_RESULTS = """policy q episodes curve curve?window=37 compare curve.png runs.csv
episodes.npy?all=true episodes.csv?all=true""".split()  # noqa: SIM905


def report(use: Interfaces) -> None:
    layouts = {
        "5², slip": new_layout(use.api, **worlds.scattered(5, seed=7, slip=0.2)),
        "95², slip": new_layout(use.api, **worlds.scattered(95, seed=7, slip=0.2)),
        "A table of 2,000": new_layout(use.api, **worlds.random_table(2000, actions=4)),
        "`cliff-walking`": "cliff-walking",
    }
    title = f"A run of {STEPS:,} steps, from POST to stored result"
    print_table([title, *layouts], _rates(use, list(layouts.values())))
    _report_on_results(use)
    _report_on_sweeps(use)
    _report_on_lists(use)


def _rates(use: Interfaces, layouts: list[str]) -> Iterator[list[str]]:
    def rate_of(layout: str, **spec: Any) -> str:
        began = time.perf_counter()
        job = train(use.api, layout=layout, total_steps=STEPS, seed=1, **spec)
        return rate(job["steps"] / (time.perf_counter() - began))

    for each in use.client.algorithms():
        is_linear = any(parameter["name"] == "features" for parameter in each["parameters"])
        if each["kind"] == "planner" or is_linear:  # The part `linear` times those with features.
            continue
        name = each["name"]
        rate_of(layouts[0], algorithm=name)  # This loads the learner's kernel, or compiles it.
        yield [f"`{name}`", *(rate_of(layout, algorithm=name) for layout in layouts)]
    for metric in ("regrets", "gaps", "errors"):
        rates = (rate_of(layout, metrics=[metric]) for layout in layouts)
        yield [f"`q_learning` with `{metric}`", *rates]


def _of_job(use: Interfaces, tail: str) -> Callable[[str], Call]:
    return lambda id: use.request(f"/jobs/{id}/{tail}")


def _report_on_results(use: Interfaces) -> None:
    sweep = {"layout": "windy-5x5", "sweep": {"alpha": [0.2, 0.4]}}
    specs = {
        "1 run of 1,500 episodes": sweep | {"episodes": 1500},
        "500 runs": sweep | {"episodes": 1500, "runs": 500},
        "500 runs of 15,000 steps": sweep | {"total_steps": 15_000, "runs": 500},
    }
    posts = {name: partial(train, use.api, **spec) for name, spec in specs.items()}
    print_timings("Two variants", posts, {"Run the job": lambda post: post})
    print_timings(
        "Their results",
        {name: post()["id"] for name, post in posts.items()},
        {
            **{f"`GET …/{tail}`": _of_job(use, tail) for tail in _RESULTS},
            "Client: `curve`": lambda id: use.client.job(id).curve,
            "Command: `job`": lambda id: use.command("job", id),
            "Page: the curves": lambda id: use.view(f"compare/{id}", CURVE),
        },
    )


def _report_on_sweeps(use: Interfaces) -> None:
    def swept(alphas: int, epsilons: int) -> str:
        sweep = {"alpha": [(number + 1) / alphas for number in range(alphas)]}
        sweep["epsilon"] = [number / 20 for number in range(epsilons)]
        return str(train(use.api, layout="trap-4x3", episodes=50, runs=5, sweep=sweep)["id"])

    shapes = {"6 variants": (3, 2), "500 variants": (50, 10)}
    print_timings("Sweeps", shapes, {"Run the job": lambda shape: partial(swept, *shape)})
    print_timings(
        "Their figures",
        {name: swept(*shape) for name, shape in shapes.items()},
        {
            **{
                f"`GET …/{tail}`": _of_job(use, tail)
                for tail in ("sweep", "sweep.png", "sweep.svg", "summary.csv")
            },
            "Client: a `sweep` picture": lambda id: use.client.job(id).sweep().picture,
            "Command: `export … sweep.png`": lambda id: use.command("export", id, "sweep.png"),
            "Page: the sweep": lambda id: use.view(f"compare/{id}", CURVE),
        },
    )


def _report_on_lists(use: Interfaces) -> None:
    for _ in range(len(use.client.jobs()), 1000):
        use.api.post("/jobs?wait=60", json={"layout": "trap-4x3", "episodes": 1})
    calls = {
        "The first page": use.request("/jobs"),
        "Client: all of them": use.client.jobs,
        "Command: `jobs`": use.command("jobs"),
        "Command: `--help`": use.command("--help"),
    }
    print_timings("Jobs", {"1,000": calls}, {name: itemgetter(name) for name in calls})
