"""Two terms of a course, played through one real server."""

import json
import shutil
import sqlite3
from contextlib import closing

from tests.app.assignments.agents import batch_td, q_learning, ucb, world_of
from tests.app.assignments.homework import MAZE, new_assignment
from tests.app.calls import new_layout, new_session, ok, play, refused, run_job
from tests.app.releases.record import LAB
from tests.server import Server

GRADEBOOK = (
    "Student,SIS User ID,Maze (1),Values (2),Bandits (3)\n"
    "Points Possible,,10,100,100\n"
    '"{term}, One",1001,,,\n'
    '"{term}, Two",1002,,EX,\n'
)
WALK = {"grid": ["X.S.G"], "step_reward": 0, "max_steps": 30}


def command(server, *arguments):
    where = ("--url", server.url, "--token", LAB["teacher_token"], "--json")
    ran = server.command("class", *arguments, *where)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def begin_term(server, term):
    """The students' clients."""
    (file := server.folder / "gradebook.csv").write_text(GRADEBOOK.format(term=term))
    listed = command(server, "roster", file, "--id-column", "SIS User ID")["students"]
    joined = (ok(server.client().post("/join", json={"code": each["code"]})) for each in listed)
    return [server.client(each["token"]) for each in joined]


def do_homework(server, student, maze, values, bandits):
    with world_of(server, student, maze) as (terms, ask):
        ok(student.post(f"{maze}/submissions", json={"q": q_learning(terms, ask)}))
    with world_of(server, student, values) as (terms, ask):
        ok(student.post(f"{values}/submissions", json={"values": batch_td(terms, ask)}))
    with world_of(server, student, bandits) as (terms, ask):
        ucb(terms, ask)


def marks_of(teacher, homework):
    return [ok(teacher.get(f"{each}/marks"))["students"] for each in homework]


def secrets_in(file):
    with closing(sqlite3.connect(file)) as database:
        return set(database.execute("SELECT secret FROM assignments"))


def test_a_new_class_finds_nothing_of_the_old_one_whose_backup_restores_whole(tmp_path):
    with Server(tmp_path / "lab", **LAB) as server:
        teacher = server.client(LAB["teacher_token"])
        one, two = begin_term(server, "Autumn")
        added = ok(teacher.post("/class/assistants", json={"name": "Autumn's assistant"}))
        assistant, due = server.client(added["token"]), {"due": "2999-01-01T00:00Z"}
        bandit = {"family": {"kind": "bandit", "arms": 3}}
        homework = maze, values, _ = [
            new_assignment(teacher, MAZE, step_budget=300, **due),
            new_assignment(teacher, WALK, kind="values", step_budget=300),
            new_assignment(teacher, bandit, kind="regret", step_budget=300, rounds=10),
        ]
        do_homework(server, one, *homework)
        ok(teacher.patch(maze, json={"due": "2001-01-01T00:00Z"}))
        refused(two.post(f"{maze}/submissions", json={"actions": 0}), 409, "past_due")
        ok(assistant.patch(maze, json={"student": 1002} | due))
        two = server.client(ok(assistant.post("/class/students/1002/token"))["token"])
        ok(two.post(f"{maze}/submissions", json={"actions": 0}))
        own = new_layout(one, name="Autumn's own", grid=["S.G"])
        play(one, session := new_session(one, own), "right", "right")
        work = [f"/layouts/{own}", f"{session}/episodes", f"{run_job(one, layout=own)}/q"]
        kept = run_job(teacher, layout="trap-4x3", episodes=5)
        marks = marks_of(teacher, homework)
        assert marks[0][0]["mark"] == 100
        assert [each[0]["mark"] is not None for each in marks] == [True] * 3

        server.kill()
        server.start()
        assert marks_of(assistant, homework) == marks
        columns = {"id_column": "SIS User ID", "mark_column": "Maze", "scale": True}
        gradebook = GRADEBOOK.format(term="Autumn")
        filled = assistant.post(f"{maze}/marks.csv", content=gradebook, params=columns).text
        assert filled == gradebook.replace("1001,", "1001,10.00").replace("1002,", "1002,0.00")
        ok(teacher.patch(values, json={"released": True}))
        work += ["/class", *(f"{each}/marks" for each in homework), f"{maze}/submissions"]
        before = [ok(teacher.get(path)) for path in work]

        (server.data / "backups").write_text("A file is in the folder's way.")
        assert "nothing was removed" in refused(teacher.post("/class/end-term"), 507)
        ok(one.get("/me"))
        (server.data / "backups").unlink()
        ended = command(server, "end-term", "--yes")
        assert (ended["students"], ended["assistants"], ended["drafts"]) == (2, 1, 3)
        for gone in (one, two, assistant):
            refused(gone.get("/me"), 401)

        newcomer, _ = begin_term(server, "Spring")
        assert ok(newcomer.get("/assignments"))["items"] == []
        refused(newcomer.get(f"/layouts/{ok(teacher.get(values))['layout']}"), 404)
        for path in ("/class", "/layouts", "/sessions", "/jobs", f"{maze}/submissions"):
            text = teacher.get(path).raise_for_status().text
            assert "Autumn" not in text, path
            assert marks[0][0]["id"] not in text, path
        ok(teacher.get(f"{kept}/q"))
        for each in homework:
            shown = ok(teacher.patch(each, json={"draft": False}))
            assert (shown["due"], shown["released"]) == (None, False)
        fresh = [each for students in marks_of(teacher, homework) for each in students]
        assert {(each["mark"], each["steps_used"], each["due"]) for each in fresh} == {
            (None, 0, None)
        }
        do_homework(server, newcomer, *homework)
        best = marks_of(teacher, homework)[0][0]
        assert (best["mark"], best["after_release"]) == (100, False)

        secrets = [secrets_in(file) for file in (ended["backup"], server.data / "gridlab.sqlite")]
        assert len(secrets[0] | secrets[1]) == 6
        server.stop()
        shutil.copy(ended["backup"], backup := tmp_path / "autumn.sqlite")
        assert server.command("restore", backup).returncode == 0
        server.start()
        assert [ok(teacher.get(path)) for path in work] == before
        assert ok(one.get(maze))["mark"] == 100
