"""Make this release's database, with every kind of record, and note what the API says of it.

Run once for each release, and never again for an old one: python -m tests.app.releases.record
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import rlcore
from tests.app.assignments.agents import batch_td, q_learning, ucb, world_of
from tests.app.assignments.homework import new_assignment
from tests.app.calls import finish, new_layout, new_session, ok, play, run_job, start_job
from tests.server import ROOT, Server, eventually

LAB = {"lab": True, "teacher_token": "the-teachers-token", "processes": 1}
LONG = {"layout": "teleport-5x5", "episodes": 10, "max_steps": 5_000_000, "seed": 1}


def fill(server, token):
    """Gives an unfinished job of this student's, and the paths that show what was stored."""
    api = server.client(token)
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
    paths += [f"{gathered}/episodes?run=699", f"{regrets}/curve?points=5&window=7"]
    paths += [mixed, f"{mixed}/compare", f"{mixed}/q?at=2", f"{mixed}/policy?variant=2&at=2"]
    for result in ("policy", "episodes", "curve", "snapshots"):
        paths += [f"{mixed}/{result}?variant={variant}" for variant in range(3)]
    return unfinished, [*paths, f"{unfinished}/q", f"{unfinished}/episodes", "/class"]


def fill_new_worlds(api):
    """Items, a horizon, families, features and kept tables. Gives the paths that show them."""
    keys = new_layout(api, grid=["K$SDG"], horizon=8, reward_noise=0.1)
    mazes = new_layout(api, family={"kind": "maze", "size": 5}, slip=0.1)
    rows = {"kind": "matrix", "rows": [[1, 0], [1, 1]]}
    moves = [[[[1, 1, -1, False]]], [[[1, 1, 1, True]]]]
    table = new_layout(api, table=moves, coordinates={"x": [0.5, 2]}, features=rows)
    tails = ("", "/mdp", "/coordinates")
    paths = [f"/layouts/{id}{tail}" for id in (keys, mazes, table) for tail in tails]
    play(api, session := new_session(api, mazes, world=7, max_steps=2), "up", "down", seed=0)
    paths += [f"/layouts/{mazes}?world=7", session, f"{session}/episodes"]

    short = {"episodes": 5, "runs": 2, "seed": 3}
    metrics, sweep = ["optimal_actions", "cumulative_regrets"], [{"size": [5, 6]}, {"alpha": [1]}]
    family = run_job(api, layout=mazes, metrics=metrics, sweep=sweep, **short)
    kept = run_job(api, layout=keys, algorithm="count_bonus", keep=["visits"], **short)
    planned = run_job(api, layout=keys, algorithm="psrl", **short)
    predicted = run_job(api, layout=table, algorithm="semi_gradient_td", **short)
    tiles = {"kind": "tiles", "tilings": 2, "bins": 2}
    linear = run_job(api, layout=mazes, algorithm="semi_gradient_sarsa", features=tiles, **short)
    for job in (family, kept, planned, predicted, linear):
        paths += [job, f"{job}/curve", f"{job}/policy?run=1", f"{job}/snapshots"]
    paths += [f"{job}/tables/weights?run=1" for job in (predicted, linear)]
    return [*paths, f"{family}/q?variant=1", f"{kept}/tables/visits"]


def fill_term(server):
    """A roster, an assistant, a draft, and each kind of homework on a family."""
    teacher, roster = server.client(LAB["teacher_token"]), "Name,ID\nDesk 2,1002\nDesk 3,1003\n"
    listed = ok(teacher.put("/class/roster?id_column=ID&name_column=Name", content=roster))
    [code] = (each["code"] for each in listed["students"] if each["name"] == "Desk 2")
    student = server.client(ok(server.client().post("/join", json={"code": code}))["token"])
    ok(teacher.post("/class/assistants", json={"name": "An assistant"}))
    maze, bandit = {"family": {"kind": "maze", "size": 5}}, {"family": {"kind": "bandit"}}
    homework = [
        policy := new_assignment(teacher, maze, step_budget=300, show_coordinates=True),
        values := new_assignment(teacher, maze, kind="values", step_budget=300),
        regret := new_assignment(teacher, bandit, kind="regret", step_budget=300, rounds=10),
        new_assignment(teacher, maze, draft=True),
    ]
    with world_of(server, student, policy) as (terms, ask):
        ok(student.post(f"{policy}/submissions", json={"q": q_learning(terms, ask)}))
    with world_of(server, student, values) as (terms, ask):
        ok(student.post(f"{values}/submissions", json={"values": batch_td(terms, ask)}))
    with world_of(server, student, regret) as (terms, ask):
        ucb(terms, ask)
    ok(teacher.patch(policy, json={"student": "1002", "step_budget": 5000}))
    paths = [f"{each}{tail}" for each in homework for tail in ("", "/marks", "/submissions")]
    return [*paths, f"{policy}/policy?student=1002"]


def record(file):
    settings = LAB | {"join_code": "CODE", "learners": ROOT / "benchmarks" / "own_learners.py"}
    with tempfile.TemporaryDirectory() as folder, Server(folder, **settings) as server:
        token = server.join("Desk 1")
        paths = fill_new_worlds(server.client(token)) + fill_term(server)
        unfinished, more = fill(server, token)
        server.stop()
        with closing(sqlite3.connect(server.data / "gridlab.sqlite")) as database:
            database.execute("VACUUM INTO ?", [str(file)])
        teacher = server.start().client(LAB["teacher_token"])
        finish(teacher, unfinished)
        answers = {path: ok(teacher.get(path)) for path in paths + more}
    noted = {"token": token, "unfinished": unfinished, "answers": answers}
    file.with_suffix(".json").write_text(json.dumps(noted) + "\n")


if __name__ == "__main__":
    record(Path(__file__).parent / f"{rlcore.__version__}.sqlite")
