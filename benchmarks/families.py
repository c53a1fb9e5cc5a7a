"""Jobs whose runs each have their own world, beside numpy loops and beside jobs on one world."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from benchmarks.comparison import HEADER, compare
from benchmarks.harness import Subject, print_table, subject, timed, train
from benchmarks.peers import bandit_loops
from benchmarks.training import steps_a_second
from tests.app.calls import new_layout

BANDITS, LOOP_BANDITS = 2000, 20  # The plain loop does only a few, and its time is scaled up.
FIGURE_2_2 = {"layout": "ten-armed-testbed", "episodes": bandit_loops.PULLS, "runs": BANDITS}
FIGURE_2_2 |= {"alpha": {"kind": "visits"}, "metrics": ["optimal_actions"]}
FIGURE_2_2 |= {"sweep": {"epsilon": bandit_loops.EPSILONS}}

# For each family, its layout and the length of a run.
MANY_WORLDS: dict[str, tuple[dict[str, Any], dict[str, int]]] = {
    "mazes, a million steps each": ({"base": "random-maze"}, {"total_steps": 1_000_000}),
    "slippery mazes, 500 episodes each": ({"base": "random-maze", "slip": 0.1}, {"episodes": 500}),
    "garnets, 100,000 steps each": ({"family": {"kind": "garnet"}}, {"total_steps": 100_000}),
}

_seeds = count(0, 10_000)  # Each job has new worlds, so that none is in the server's cache.


def _figure_2_2(server: Subject) -> float:
    """The seconds from POST to the three curves."""
    jobs = []

    def run() -> None:
        jobs.append(train(server.api, **FIGURE_2_2, seed=next(_seeds))["id"])
        for variant in range(len(bandit_loops.EPSILONS)):
            server.api.get(f"/jobs/{jobs[0]}/curve?window=1&variant={variant}").raise_for_status()

    seconds = timed(run)
    server.api.delete(f"/jobs/{jobs[0]}")
    return seconds


def _rate(server: Subject, spec: dict[str, Any]) -> float:
    return steps_a_second(server, spec | {"seed": next(_seeds)})


def rows(server: Subject, rounds: int = 3) -> Iterator[list[str]]:
    def plain() -> float:
        return timed(partial(bandit_loops.plain, LOOP_BANDITS)) * BANDITS / LOOP_BANDITS

    ours, task = partial(_figure_2_2, server), "Figure 2.2"
    peer = f"A plain loop, from {LOOP_BANDITS} of {BANDITS:,} bandits"
    yield compare(plain, ours, rates=False).row(task, peer, 30)
    vectorised = partial(timed, partial(bandit_loops.vectorised, BANDITS))
    yield compare(vectorised, ours, rates=False).row(task, "A vectorised numpy loop", 1)

    for name, (fields, length) in MANY_WORLDS.items():
        spec = {"layout": new_layout(server.api, **fields), "runs": 1000, **length}
        one, many = partial(_rate, server, spec | {"world": 0}), partial(_rate, server, spec)
        yield compare(one, many, rounds=rounds).row(f"1,000 {name}", "All on one world", 0.5)


def report() -> None:
    # The server assumes that each step could end an episode, which a billion steps make too large.
    with subject(max_job_bytes=10**11) as server:
        print_table(HEADER, rows(server))
