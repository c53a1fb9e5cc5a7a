"""Storing, solving and drawing worlds, and storing a table in each of its forms."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks import worlds
from benchmarks.harness import train
from benchmarks.timings.interfaces import ARROWS, Call, Interfaces, print_timings
from rlcore.worlds.layout import Layout
from tests.app.calls import new_layout

_DENSE_STATES = 500  # `P` has states² × actions numbers, so it is timed on at most this many.


class World(NamedTuple):
    id: str
    fields: worlds.Fields
    n_states: int
    n_actions: int


def stored_worlds(use: Interfaces) -> dict[str, World]:
    """A small world, and large ones of three kinds."""
    given = {
        "5², slip": worlds.scattered(5, seed=7, slip=0.1, gamma=0.98),
        "95², slip": worlds.scattered(95, seed=7, slip=0.1, gamma=0.98),
        "A maze of 61²": worlds.maze(61, gamma=0.999),
        "A table of 2,000": worlds.random_table(2000),
    }
    stored = {}
    for name, fields in given.items():
        layout = Layout(**fields)
        id = new_layout(use.api, **fields)
        stored[name] = World(id, fields, layout.n_states, len(layout.actions))
    return stored


def report(use: Interfaces) -> None:
    def of_world(tail: str, body: Any = None) -> Any:
        return lambda world: use.request(f"/layouts/{world.id}/{tail}", body)

    def job_to_policy(algorithm: str, world: World) -> Call:
        post = partial(train, use.api, layout=world.id, algorithm=algorithm)
        return lambda: use.request(f"/jobs/{post()['id']}/policy")()

    def first_step(world: World) -> None:
        with use.client.start_session(world.id) as session:
            session.reset()
            session.step(0)

    print_timings(
        "Worlds",
        stored_worlds(use),
        {
            "Store it": lambda world: use.request("/layouts", world.fields),
            "Preview": lambda world: use.request("/layouts/preview?gamma={gamma}", world.fields),
            "MDP": of_world("mdp"),
            "Solution, not cached": of_world("solution?gamma={gamma}"),
            "Solution as PNG": of_world("solution.png"),
            "Solution as SVG": of_world("solution.svg"),
            "Grade the random policy": of_world("evaluate?gamma={gamma}", {"policy": "random"}),
            **{
                f"A default `{name}` job, POST to policy": partial(job_to_policy, name)
                for name in ("q_learning", "value_iteration", "policy_iteration")
            },
            "Client: a new session's first step": lambda world: partial(first_step, world),
            "Client: `solve`": lambda world: partial(use.client.solve, world.id),
            "Command: `solve`": lambda world: use.command("solve", world.id),
        },
    )
    _report_on_grids(use)
    _report_on_tables(use)


def _report_on_grids(use: Interfaces) -> None:
    def map_file(fields: worlds.Fields) -> bytes:
        return "\r\n".join(map(";".join, fields["grid"])).encode()

    def stored(fields: worlds.Fields) -> str:
        return str(new_layout(use.api, **fields))

    print_timings(
        "Slippery grids",
        {f"{side}²": worlds.scattered(side, seed=7, slip=0.1) for side in (5, 95)},
        {
            "Import a CSV map": lambda grid: use.request("/layouts/import", map_file(grid)),
            "Page: its optimum": lambda grid: use.view(f"worlds/{stored(grid)}", ARROWS),
            "Page: a job's policy": lambda grid: use.view(
                f"train/{train(use.api, layout=stored(grid))['id']}", ARROWS
            ),
        },
    )


def _report_on_tables(use: Interfaces) -> None:
    def columns(fields: worlds.Fields) -> dict[str, list[Any]]:
        table = np.array(fields["table"])
        state, action, _ = np.indices(table.shape[:3]).reshape(3, -1)
        probability, following, reward, _ = table.reshape(-1, 4).T
        names = "state", "action", "probability", "next_state", "reward"
        values = state, action, probability, following.astype(int), reward
        return {name: column.tolist() for name, column in zip(names, values, strict=True)}

    def csv(fields: worlds.Fields, label: str = "") -> bytes:
        rows = zip(*(named := columns(fields)).values(), strict=True)
        lines = (f"{label}{s},{label}{a},{p},{label}{s2},{r}" for s, a, p, s2, r in rows)
        return "\n".join([",".join(named), *lines]).encode()

    def matrices(fields: worlds.Fields) -> Call:
        states, rng = min(len(fields["table"]), _DENSE_STATES), np.random.default_rng(1)
        P, R = rng.dirichlet(np.ones(states), (states, 4)), rng.normal(size=(states, 4))
        return partial(use.client.add_layout, P=P, R=R, start=np.eye(states)[0])

    print_timings(
        "Tables with 25 outcomes for each state",
        {f"{states:,} states": worlds.random_table(states) for states in (10, 8000)},
        {
            "Store `table`": lambda table: use.request("/layouts", table),
            "Store `transitions`": lambda table: use.request(
                "/layouts", {"transitions": columns(table), "start": table["start"]}
            ),
            "Import CSV": lambda table: use.request("/layouts/import", csv(table)),
            "Import CSV with names": lambda table: use.request("/layouts/import", csv(table, "x")),
            f"Client: dense `P` and `R`, of at most {_DENSE_STATES} states": matrices,
            "Command: `add` CSV": lambda table: use.command("add", use.file(csv(table))),
        },
    )
