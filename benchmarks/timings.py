"""Every feature through every interface, on a small input, a usual one and one ten times larger."""

import itertools
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from playwright.sync_api import Page, sync_playwright

import gridlab
from benchmarks import worlds
from benchmarks.harness import Subject, duration, print_table, rate, subject, train, typical
from tests.app.calls import new_layout, new_session, play
from tests.server import environment
from tests.web.conftest import QUIET

SIDES = (5, 30, 95)  # Of the grids.
RUNS = (1, 100, 1000)  # Of 1,500 episodes, in each of two variants.

ARROWS, CURVE = "main .arrows", "main .js-line"  # What shows that a view is drawn.

Row = list[str]


def _row(name: str, calls: list[Callable[[], object]]) -> Row:
    return [name, *(duration(typical(call)) for call in calls)]


class Features:
    def __init__(self, own: Subject, page: Page) -> None:
        self.page = page
        self.server, self.api = own.server, own.api
        self.client = gridlab.Client(own.server.url)
        self.fields = [worlds.scattered(side, seed=7, slip=0.1, gamma=0.98) for side in SIDES]
        self.layouts = [new_layout(self.api, **fields) for fields in self.fields]
        self.sweeps = [
            {"layout": "windy-5x5", "episodes": 1500, "runs": runs, "sweep": {"alpha": [0.2, 0.4]}}
            for runs in RUNS
        ]
        self.jobs = [train(self.api, **spec)["id"] for spec in self.sweeps]
        self._fresh = (0.98 + number * 1e-9 for number in itertools.count(1))  # Defeats the cache.

    def ask(self, path: str, body: Any = None) -> None:
        content = body if body is None or isinstance(body, str) else orjson.dumps(body)
        path = path.replace("{gamma}", str(next(self._fresh)))
        self.api.request("POST" if content else "GET", path, content=content).raise_for_status()

    def run(self, *arguments: object) -> None:
        command = [Path(sys.executable).parent / "gridlab", *map(str, arguments)]
        variables, folder = environment(url=self.server.url), self.server.folder
        subprocess.run(command, env=variables, cwd=folder, capture_output=True, check=True)

    def show(self, view: str, drawn: str) -> None:
        """Load the page afresh, until this part of the view is on it."""
        self.page.goto("about:blank")
        self.page.goto(f"{self.server.url}/#/{view}")
        self.page.wait_for_function("drawn => document.querySelector(drawn)", arg=drawn)

    def by_layout(self) -> Iterator[Row]:
        def each(name: str, tail: str, body: Callable[[int], Any] = lambda _: None) -> Row:
            asked = zip(self.layouts, SIDES, strict=True)
            return _row(
                name, [partial(self.ask, f"/layouts/{id}/{tail}", body(side)) for id, side in asked]
            )

        for name, path in [
            ("Store a layout", "/layouts"),
            ("Preview", "/layouts/preview?gamma={gamma}"),
        ]:
            yield _row(name, [partial(self.ask, path, fields) for fields in self.fields])
        maps = ["\r\n".join(map(";".join, fields["grid"])) for fields in self.fields]
        yield _row(
            "Import a CSV map", [partial(self.ask, "/layouts/import", file) for file in maps]
        )
        yield each("MDP", "mdp")
        yield each("Solution, not cached", "solution?gamma={gamma}")
        yield each("Solution as PNG", "solution.png")
        yield each("Solution as SVG", "solution.svg")
        yield each("Grade a Q-table", "evaluate", lambda side: {"q": [[0, 1.5, 0, 1]] * side**2})
        yield each(
            "Grade the random policy at γ = 1",
            "evaluate",
            lambda _: {"policy": "random", "gamma": 1},
        )
        for algorithm in ("q_learning", "value_iteration", "policy_iteration"):
            calls = [partial(self._post_to_policy, id, algorithm) for id in self.layouts]
            yield _row(f"A default `{algorithm}` job, POST to policy", calls)
        yield _row(
            "Client: a new session's first step", [partial(self._begin, id) for id in self.layouts]
        )
        yield _row("Client: `solve`", [partial(self.client.solve, id) for id in self.layouts])
        yield _row("Command: `solve`", [partial(self.run, "solve", id) for id in self.layouts])
        yield _row(
            "Page: a world's optimum",
            [partial(self.show, f"worlds/{id}", ARROWS) for id in self.layouts],
        )
        views = [f"train/{train(self.api, layout=id)['id']}" for id in self.layouts]
        yield _row("Page: a job's policy", [partial(self.show, view, ARROWS) for view in views])

    def by_job(self) -> Iterator[Row]:
        yield _row("Run the job", [partial(train, self.api, **spec) for spec in self.sweeps])
        tails = [
            "",
            "/policy",
            "/q",
            "/episodes",
            "/curve",
            "/curve?window=37",
            "/compare",
            "/curve.png",
        ]
        for tail in [*tails, "/runs.csv", "/episodes.npy?all=true", "/episodes.csv?all=true"]:
            yield _row(
                f"`GET …{tail}`", [partial(self.ask, f"/jobs/{id}{tail}") for id in self.jobs]
            )
        yield _row("Client: `curve`", [self.client.job(id).curve for id in self.jobs])
        yield _row("Command: `job`", [partial(self.run, "job", id) for id in self.jobs])
        yield _row(
            "Page: the curves", [partial(self.show, f"compare/{id}", CURVE) for id in self.jobs]
        )

    def by_count(self) -> Iterator[Row]:
        """On 100, 1,000 and 10,000 of each thing."""
        rows: dict[str, Row] = {}
        session = self.client.start_session(new_layout(self.api, grid="SG"))
        for before, count in itertools.pairwise([0, 100, 1000, 10_000]):
            for _ in range(before, count):
                self.api.post("/jobs?wait=60", json={"layout": "trap-4x3", "episodes": 1})
                session.reset()
                session.step("right")
            update = {
                "state": 0,
                "action": 0,
                "reward": 0,
                "next_state": 1,
                "terminated": True,
                "q": 0,
            }
            log = {
                "algorithm": "q_learning",
                "alpha": 0.1,
                "gamma": 1,
                "transitions": [update] * count,
            }
            envs = min(count // 3, 4096)
            for name, call in {
                "Jobs: the first page": partial(self.ask, "/jobs"),
                "Jobs: all, by the client": lambda: list(self.client.jobs()),
                "Jobs: `gridlab jobs`": partial(self.run, "jobs"),
                "A session's episodes": partial(self.ask, f"/sessions/{session.id}/episodes"),
                "A session's curve": partial(self.ask, f"/sessions/{session.id}/curve"),
                "Check a log of updates": partial(self.ask, "/check-updates", log),
                "Step a third as many environments, over HTTP": self._vector_step(envs),
                "The same, over the socket": self._socket_step(envs),
            }.items():
                rows.setdefault(name, [name]).append(duration(typical(call)))
        yield from rows.values()

    def learners(self) -> Iterator[Row]:
        """Steps a second of one run, from POST to stored result."""
        grids = [
            worlds.scattered(side, seed=7, slip=slip) for side in (5, 300) for slip in (0, 0.2)
        ]
        layouts = [new_layout(self.api, **fields) for fields in grids]
        for algorithm in self.client.algorithms():
            if algorithm["kind"] == "planner":
                continue
            row = [f"`{algorithm['name']}`"]
            for id, episodes in zip(layouts, (1_000_000, 1_000_000, 1000, 1000), strict=True):
                began = time.perf_counter()
                job = train(
                    self.api,
                    layout=id,
                    algorithm=algorithm["name"],
                    episodes=episodes,
                    max_steps=10_000,
                    seed=1,
                )
                row.append(rate(job["steps"] / (time.perf_counter() - began)))
            yield row

    def _post_to_policy(self, layout: str, algorithm: str) -> None:
        self.ask(f"/jobs/{train(self.api, layout=layout, algorithm=algorithm)['id']}/policy")

    def _begin(self, layout: str) -> None:
        with self.client.start_session(layout) as session:
            session.reset()
            session.step("right")

    def _socket_step(self, envs: int) -> Callable[[], object]:
        session = self.client.start_vector_session("frozen-lake", envs)
        session.reset()
        return partial(session.step, [1] * envs)

    def _vector_step(self, envs: int) -> Callable[[], None]:
        play(self.api, session := new_session(self.api, "frozen-lake", num_envs=envs))
        return partial(self.ask, f"{session}/step", {"actions": [1] * envs})


def report() -> None:
    with subject() as own, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        features = Features(own, browser.new_page(bypass_csp=True))
        print_table(
            ["On a slippery grid of", *(f"{side}²" for side in SIDES)], features.by_layout()
        )
        print_table(
            ["Two variants, runs of each", *(f"{runs:,}" for runs in RUNS)], features.by_job()
        )
        print_table(
            ["Steps a second on", "5²", "5², slip", "300²", "300², slip"], features.learners()
        )
        print_table(["With this many", "100", "1,000", "10,000"], features.by_count())
        print(f"\n`gridlab --help`: {duration(typical(partial(features.run, '--help')))}")
