"""Make this release's database, with every kind of record, and note what the API says of it.

Run once for each release, and never again for an old one: python -m tests.app.releases.record
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import rlcore
from tests.app.calls import finish, new_layout, new_session, ok, play, run_job, start_job
from tests.server import ROOT, Server, eventually

LAB = {"lab": True, "teacher_token": "the-teachers-token", "processes": 1}
LONG = {"layout": "teleport-5x5", "episodes": 10, "max_steps": 5_000_000, "seed": 1}


def fill(server):
    """Gives a student's token, an unfinished job, and the paths that show what was stored."""
    api = server.client(token := server.join("Desk 1"))
    tiles = {"T": {"kind": "teleport", "reward": 2, "to": [0, 0]}}
    grid = new_layout(
        api, name="Ünïcode", grid=["S.T", "C#G"], tiles=tiles, slip=0.1, wind=[0, 1, 0]
    )
    moves = [
        [[[1, 0, -1, False]], [[0.5, 1, 4, True], [0.5, 0, -1, False]]],
        [[[1, 1, 0, True]]] * 2,
    ]
    table = new_layout(api, table=moves, start=[1, 0], goals=[1], action_names=["wait", "try"])
    paths = [f"/layouts/{id}{tail}" for id in (grid, table, "trap-4x3") for tail in ("", "/mdp")]

    session, many = new_session(api, grid, max_steps=2), new_session(api, table, num_envs=2)
    for seed in range(3):
        play(api, session, "up", "right", seed=seed)
    ok(api.post(f"{many}/reset", json={"seed": 0}))
    ok(api.post(f"{many}/step", json={"actions": [1, 1]}))
    ok(api.post(f"/layouts/{grid}/evaluate", json={"actions": "left"}))
    ok(api.post(f"{session}/snapshots", json={"q": [[0, 1, 2, 3]] * 6}))
    ok(api.get(f"{session}/diagnosis"))  # This waits until the regrets are on disk.
    paths += [session, many]
    paths += [f"{session}/{name}" for name in ("episodes", "snapshots", "policy", "q", "diagnosis")]

    terms = {"name": "Homework", "layout": "trap-4x3", "due": "2999-01-01T00:00Z"}
    teacher = server.client(LAB["teacher_token"])
    assignment = ok(teacher.post("/assignments", json=terms))["id"]
    hidden = "/sessions/" + ok(api.post("/sessions", json={"assignment": assignment}))["id"]
    play(api, hidden, 0, 1, seed=0)
    ok(api.post(f"/assignments/{assignment}/submissions", json={"actions": [0, 1, 2, 3] * 3}))
    paths += [f"/assignments/{assignment}{tail}" for tail in ("", "/marks", "/submissions")]

    moved = new_layout(api, grid=["S.#", "C.G"])
    changes = [{"after_steps": 2, "layout": moved}]
    changing = new_session(api, grid, name="Changing", changes=changes)
    play(api, changing, "right", "left", "up", seed=0)
    fields = {"total_steps": 60, "changes": changes, "metrics": ["regrets", "gaps", "errors"]}
    own = run_job(api, layout=grid, algorithm="my_q_learning", runs=2, seed=0, **fields)
    paths += [changing, own, f"{own}/curve?points=5", f"{own}/q", f"{own}/policy"]

    sweep = {"algorithm": ["dyna_q", "random", "value_iteration"], "step_reward": [-1]}
    mixed = run_job(api, layout=grid, episodes=8, runs=2, seed=0, sweep=sweep)
    gathered = run_job(api, layout=table, episodes=50, runs=700, epsilon=0, alpha=1, seed=0)
    regrets = run_job(api, layout=table, episodes=100, runs=100, metrics=["regrets"], seed=0)
    cancelled = start_job(api, **LONG | {"episodes": 1000})
    ok(api.post(f"{cancelled}/cancel"))
    unfinished = start_job(api, **LONG)
    eventually(lambda: ok(api.get(unfinished))["steps"])
    paths += [cancelled, f"{gathered}/curve?points=5&window=10", f"{gathered}/q?run=699"]
    # So many episodes are stored as indices, and their regrets as a third array.
    paths += [f"{gathered}/episodes?run=699", f"{regrets}/curve?points=5&window=7"]
    paths += [mixed, f"{mixed}/compare", f"{mixed}/q?at=2", f"{mixed}/policy?variant=2&at=2"]
    for result in ("policy", "episodes", "curve", "snapshots"):
        paths += [f"{mixed}/{result}?variant={variant}" for variant in range(3)]
    return token, unfinished, [*paths, f"{unfinished}/q", f"{unfinished}/episodes", "/class"]


def record(file):
    settings = LAB | {"join_code": "CODE", "learners": ROOT / "benchmarks" / "own_learners.py"}
    with tempfile.TemporaryDirectory() as folder, Server(folder, **settings) as server:
        token, unfinished, paths = fill(server)
        server.stop()
        with closing(sqlite3.connect(server.data / "gridlab.sqlite")) as database:
            database.execute("VACUUM INTO ?", [str(file)])
        teacher = server.start().client(LAB["teacher_token"])
        finish(teacher, unfinished)
        answers = {path: ok(teacher.get(path)) for path in paths}
    noted = {"token": token, "unfinished": unfinished, "answers": answers}
    file.with_suffix(".json").write_text(json.dumps(noted) + "\n")


if __name__ == "__main__":
    record(Path(__file__).parent / f"{rlcore.__version__}.sqlite")
