import csv
import io
import json
import re

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.app.calls import ENDLESS, new_layout, new_session, ok, play, refused, run_job, start_job
from tests.server import Server


def test_joining_sets_a_cookie_that_scripts_and_other_sites_cannot_use(lab):
    page = lab.client()
    joined = page.post("/join", json={"code": "room 101", "name": " Desk  1 "})
    assert {"HttpOnly", "SameSite=strict"} <= set(joined.headers["set-cookie"].split("; "))
    assert ok(page.get("/me"))["name"] == "Desk 1"
    refused(page.get("/me", headers={"Origin": "http://127.0.0.1:1"}), 403, "foreign_site")
    ok(page.post("/sign-out"))
    refused(page.get("/me"), 401)
    ok(page.post("/sign-in", headers={"Authorization": f"Bearer {joined.json()['token']}"}))
    assert ok(page.get("/me"))["teacher"] is False
    files = [path for path in lab.data.rglob("*") if path.is_file()]
    stored = b"".join(file.read_bytes() for file in files) + lab.log.encode()
    assert joined.json()["token"].encode() not in stored
    assert lab.settings["teacher_token"].encode() not in stored


def test_nobody_can_take_over_a_name(lab):
    lab.join("Desk 2")
    for name in ("Desk 2", "DESK  2", "Desk\u200b 2", "Ｄesk 2", "teacher"):
        refused(
            lab.client().post("/join", json={"code": "ROOM-101", "name": name}), 409, "name_taken"
        )


def test_students_can_read_shared_layouts_but_not_delete_them(lab, teacher):
    student, layout = lab.client(lab.join("Desk 3")), new_layout(teacher, grid=["SG"], shared=True)
    assert layout in student.get("/layouts?limit=1000").text
    refused(student.delete(f"/layouts/{layout}"), 403, "forbidden")
    assert ok(teacher.get(new_session(student, layout)))["layout"] == layout


def test_revoking_a_token_ends_the_students_sockets_and_jobs_and_a_new_one_restores_them(
    lab, teacher
):
    student = lab.client(lab.join("Desk 4"))
    token = f"/class/students/{ok(student.get('/me'))['id']}/token"
    session, job = new_session(student, "trap-4x3"), start_job(student, **ENDLESS)
    headers = {"Authorization": student.headers["Authorization"]}
    with connect(
        f"{lab.socket_url}/v1{session}/ws", proxy=None, additional_headers=headers
    ) as socket:
        ok(teacher.delete(token))
        socket.send(json.dumps({"reset": {}}))
        with pytest.raises(ConnectionClosed):
            socket.recv(60)
    refused(student.get(session), 401)
    assert ok(lab.client(ok(teacher.post(token))["token"]).get(job))["status"] == "cancelled"


def test_the_class_view_has_each_students_best_result_and_keeps_their_text_as_text(lab, teacher):
    student = lab.client(lab.join("=1+1"))
    layout = new_layout(student, name="x;@SUM(1)", base="trap-4x3")
    play(student, new_session(student, layout, max_steps=1), "up")
    for episodes in (1, 2000, 1):
        run_job(student, layout=layout, episodes=episodes, seed=0)
    ok(student.post(f"/layouts/{layout}/evaluate", json={"actions": "left"}))
    ok(student.post(f"/layouts/{layout}/evaluate", json={"actions": "left", "gamma": 0}))
    ok(student.post(f"/layouts/{layout}/evaluate", json={"policy": "optimal"}))
    [listed] = [each for each in ok(teacher.get("/class"))["students"] if each["name"] == "=1+1"]
    [done] = listed["layouts"]
    assert (done["sessions"], done["jobs"]) == (1, 3)
    gaps = {best["source"]: best["gap"] for best in done["bests"]}
    assert gaps == pytest.approx({"q_learning": 0, "own": 0.666111 + 0.8}, abs=1e-6)
    text = teacher.get("/class.csv").content.decode("utf-8-sig")
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["layout"] == layout]
    assert [row["student"] for row in rows] == ["'=1+1"] * 2
    assert '"x;@SUM(1)"' in text


def test_a_first_start_shows_the_secrets_and_the_teacher_keeps_earlier_work(tmp_path):
    with Server(tmp_path, processes=1) as server:
        session = new_session(server.client(), "trap-4x3")
        refused(server.client().post("/join", json={"code": "any", "name": "Desk 1"}), 403)
        server.stop()
        server.settings |= {
            "lab": True,
            "student_sessions": 1,
            "student_active_jobs": 1,
            "student_stored_bytes": 10**9,
        }
        server.start()
        code, token = re.search(r"Join code: +(\S+)\n.*token: (\S+)", server.log).groups()
        teacher = server.client(token)
        assert ok(teacher.get(session))["owner"] == "teacher"

        def join(code, name):
            return server.client().post("/join", json={"code": code, "name": name})

        student = server.client(ok(join(code, "Desk 1"))["token"])
        refused(student.get(session), 404)
        new_session(student, "trap-4x3")
        assert "STUDENT_SESSIONS" in refused(
            student.post("/sessions", json={"layout": "trap-4x3"}), 429
        )
        assert "STORED_BYTES" in refused(student.post("/jobs", json=ENDLESS | {"runs": 100}), 429)
        job = start_job(student, **ENDLESS)
        assert "ACTIVE_JOBS" in refused(student.post("/jobs", json={"layout": "trap-4x3"}), 429)
        ok(student.delete(job))

        new_code = ok(teacher.post("/class/code"))["join_code"]
        guesses = [join(code, "Desk 2").status_code for _ in range(12)]
        assert guesses == [403] * 10 + [429] * 2
        ok(join(new_code, "Desk 2"))  # From the same address.

        recovered = server.command("teacher-token").stdout.strip()
        assert ok(server.client(recovered).get("/me"))["teacher"]
        refused(teacher.get("/me"), 401)


def test_a_layout_that_a_student_has_a_result_on_cannot_be_deleted(lab, teacher):
    layout = new_layout(teacher, grid=["SG"], shared=True)
    ok(lab.client(lab.join("Desk 5")).post(f"/layouts/{layout}/evaluate", json={"actions": 3}))
    refused(teacher.delete(f"/layouts/{layout}"), 409, "in_use")
