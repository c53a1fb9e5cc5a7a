"""`ucbvi` and `psrl`, from POST to result, beside numpy loops of the same algorithms."""

from functools import partial

import numpy as np

from benchmarks.comparison import HEADER, compare
from benchmarks.harness import Subject, print_table, subject, timed, train
from benchmarks.peers import exploring_loops
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from tests.app.calls import new_layout

RUNS, EPISODES = 100, 1000


def _row(server: Subject, name: str) -> list[str]:
    table = compile_layout(catalogue()["river-swim"]).table
    chances, rewards = np.zeros((2, table.n_states, table.n_actions, table.n_states))
    rows = np.arange(len(table.offsets) - 1).repeat(np.diff(table.offsets))
    places = (*np.divmod(rows, table.n_actions), table.next_state)
    chances[places], rewards[places] = table.probability, table.reward
    plan = getattr(exploring_loops, name)
    loop = partial(exploring_loops.run, plan, chances, rewards, table.starts.tolist(), EPISODES)

    layout = new_layout(server.api, base="river-swim", horizon=exploring_loops.HORIZON, gamma=1)
    spec = {"layout": layout, "algorithm": name, "episodes": EPISODES, "runs": RUNS, "seed": 0}
    measured = compare(
        lambda: RUNS * timed(loop), lambda: timed(partial(train, server.api, **spec)), rates=False
    )
    return measured.row(f"{RUNS} runs of `{name}`", f"A numpy loop, from 1 of {RUNS} runs", 20)


def report() -> None:
    with subject() as server:
        print_table(HEADER, (_row(server, name) for name in ("ucbvi", "psrl")))
