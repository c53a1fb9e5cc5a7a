"""What serves a student's own agent: policy files, snapshots, the diagnosis and the checker."""

import io
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import orjson

from benchmarks.timings.interfaces import Call, Interfaces, print_timings
from benchmarks.timings.layouts import World, stored_worlds
from gridlab.sessions import Session
from rlcore.arrays import Floats

STEPS = 5000  # That each agent has taken.


class Agent(NamedTuple):
    world: World
    session: Session
    q: Floats


def _saved(save: Callable[..., None], q: Floats, **options: Any) -> bytes:
    save(file := io.BytesIO(), q, **options)
    return file.getvalue()


def _long_form(q: Floats) -> bytes:
    rows = (f"{state},{action},{value}" for (state, action), value in np.ndenumerate(q))
    return "\n".join(["state,action,q", *rows]).encode()


FILES: dict[str, Callable[[Floats], bytes]] = {
    "JSON": lambda q: orjson.dumps({"q": q.tolist()}),
    "`.npy`": partial(_saved, np.save),
    "CSV": partial(_saved, np.savetxt, delimiter=","),
    "CSV in long form": _long_form,
    "JSON keyed by pair": lambda q: orjson.dumps(
        {str(pair): float(value) for pair, value in np.ndenumerate(q)}
    ),
}


def _random_agent(use: Interfaces, world: World) -> Agent:
    rng = np.random.default_rng(0)
    with use.client.start_session(world.id) as session:
        session.reset(seed=0)
        for action in rng.integers(world.n_actions, size=STEPS).tolist():
            if any(session.step(action)[2:4]):
                session.reset()
    return Agent(world, session, rng.normal(size=(world.n_states, world.n_actions)))


def report(use: Interfaces) -> None:
    def grade(write: Callable[[Floats], bytes], agent: Agent) -> Call:
        return use.request(f"/layouts/{agent.world.id}/evaluate", write(agent.q))

    def of_session(tail: str) -> Callable[[Agent], Call]:
        return lambda agent: use.request(f"/sessions/{agent.session.id}/{tail}")

    print_timings(
        f"An agent after {STEPS:,} steps",
        {name: _random_agent(use, world) for name, world in stored_worlds(use).items()},
        {
            **{f"Grade {name}": partial(grade, write) for name, write in FILES.items()},
            "Client: `snapshot`": lambda agent: partial(agent.session.snapshot, agent.q),
            "Command: `snapshot` of CSV": lambda agent: use.command(
                "snapshot", agent.session.id, use.file(FILES["CSV"](agent.q))
            ),
            "A snapshot's policy": of_session("policy"),
            "Episodes": of_session("episodes"),
            "Curve": of_session("curve"),
            "Diagnosis": of_session("diagnosis"),
            "Diagnosis as PNG": of_session("diagnosis.png"),
            "Client: `diagnosis`": lambda agent: agent.session.diagnosis,
            "Command: `diagnose`": lambda agent: use.command("diagnose", agent.session.id),
            "Page: the session": lambda agent: use.view(
                f"sessions/{agent.session.id}", "main .early dd"
            ),
        },
    )
    _report_on_logs(use)


@cache
def _log(count: int, forgets_gamma: bool) -> dict[str, Any]:
    """Q-learning's updates on a ring of 50 states, where every action leads to the next state."""
    rng, q, rows = np.random.default_rng(0), np.zeros((50, 4)).tolist(), []
    draws = zip(rng.integers(4, size=count).tolist(), rng.random(count).tolist(), strict=True)
    for step, (action, reward) in enumerate(draws):
        state, following = step % 50, (step + 1) % 50
        target = reward + (1 if forgets_gamma else 0.9) * max(q[following])
        q[state][action] += 0.1 * (target - q[state][action])
        row = {"state": state, "action": action, "reward": reward, "next_state": following}
        rows.append(row | {"terminated": False, "q": q[state][action]})
    return {"algorithm": "q_learning", "alpha": 0.1, "gamma": 0.9, "transitions": rows}


def _report_on_logs(use: Interfaces) -> None:
    print_timings(
        "Check a log of updates",
        {f"{count:,} rows": count for count in (100, 50_000)},
        {
            "A right log": lambda count: use.request("/check-updates", _log(count, False)),
            "A log that forgets γ": lambda count: use.request("/check-updates", _log(count, True)),
            "Client: a right log": lambda count: partial(
                use.client.check_updates, **_log(count, False)
            ),
        },
    )
