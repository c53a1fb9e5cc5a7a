"""The server stops computing as soon as nobody needs the result."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.app.calls import (
    ENDLESS,
    LONG_EVALUATION,
    OPEN_ROOM,
    cpu_seconds,
    new_layout,
    ok,
    refused,
    run_job,
    start_job,
    wait_until_idle,
)
from tests.server import Server, eventually


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    given = {"lab": True, "teacher_token": "token", "join_code": "code"}
    with Server(tmp_path_factory.mktemp("room"), processes=1, **given) as server:
        teacher = server.client("token")
        run_job(teacher, layout="trap-4x3")
        ok(teacher.post("/layouts/trap-4x3/evaluate", json={"policy": "random", "sample": True}))
        eventually(lambda: not ok(teacher.get("/me"))["compiling"])
        yield server


class Student:
    def __init__(self, server, name):
        self.server, self.process = server, psutil.Process(server.process.pid)
        self.token = server.join(name)
        self.api = server.client(self.token)
        self.id = ok(self.api.get("/me"))["id"]
        self.layout = f"/layouts/{new_layout(self.api, **OPEN_ROOM)}"

    def evaluate(self):
        return self.api.post(f"{self.layout}/evaluate", json=LONG_EVALUATION)

    def stopped_by(self, start, stop):
        """Start some work, let it run, and check that it uses little CPU time after `stop`."""
        idle = wait_until_idle(self.process)
        started = start()
        eventually(lambda: cpu_seconds(self.process) > idle + 0.2)
        before = cpu_seconds(self.process)
        stop(started)
        assert wait_until_idle(self.process) - before < 1
        return started


def test_a_request_stops_when_its_client_leaves(room):
    student, body = Student(room, "Desk 1"), json.dumps(LONG_EVALUATION)

    def send():
        connection = socket.create_connection(("127.0.0.1", room.settings["port"]))
        head = f"POST /v1{student.layout}/evaluate HTTP/1.1\r\nHost: x\r\n"
        head += f"Authorization: Bearer {student.token}\r\nContent-Length: {len(body)}\r\n"
        connection.sendall(f"{head}\r\n{body}".encode())
        return connection

    student.stopped_by(send, socket.socket.close)


def test_a_request_stops_when_its_layout_is_deleted(room):
    student = Student(room, "Desk 2")
    with ThreadPoolExecutor() as pool:
        response = student.stopped_by(
            lambda: pool.submit(student.evaluate), lambda _: ok(student.api.delete(student.layout))
        )
    refused(response.result(), 404, "not_found")


def test_a_students_requests_and_jobs_stop_when_their_token_is_revoked(room):
    student = Student(room, "Desk 3")

    def start():
        start_job(student.api, **ENDLESS)
        response = pool.submit(student.evaluate)
        time.sleep(0.1)
        return response

    with ThreadPoolExecutor() as pool:
        response = student.stopped_by(
            start, lambda _: ok(room.client("token").delete(f"/class/students/{student.id}/token"))
        )
    refused(response.result(), 401, "token_required")


@pytest.mark.parametrize(("method", "path"), [("POST", "/cancel"), ("DELETE", "")])
def test_a_job_stops_when_it_is_cancelled_or_deleted(room, method, path):
    student = Student(room, f"Desk {method}")
    student.stopped_by(
        lambda: start_job(student.api, **ENDLESS),
        lambda job: ok(student.api.request(method, job + path)),
    )


def test_a_job_on_the_largest_grid_stops_when_it_is_deleted(room):
    student = Student(room, "Desk 5")
    grid = ["S" + "." * 1023] + ["." * 1024] * 1022 + ["." * 1023 + "G"]
    layout = new_layout(student.api, grid=grid, slip=0.2)
    student.stopped_by(
        lambda: start_job(student.api, layout=layout, episodes=1),
        lambda job: ok(student.api.delete(job)),
    )


def test_deleted_planner_jobs_on_a_table_with_a_huge_step_cap_leave_nothing_running(room):
    student = Student(room, "Desk 6")
    table = [[[[0.999999999, 0, -1, False], [1e-9, 1, -1, False]]], [[[1, 1, -1, False]]]]
    layout = new_layout(student.api, table=table, start=[1, 0], max_steps=2**31 - 1)
    run_job(student.api, layout=layout, algorithm="value_iteration")  # This compiles the kernels.
    before = wait_until_idle(student.process)
    for job in [start_job(student.api, layout=layout, algorithm="value_iteration") for _ in "ab"]:
        ok(student.api.delete(job))
    assert wait_until_idle(student.process) - before < 1


def test_a_small_job_and_a_solution_do_not_wait_for_four_students_long_work(room):
    *busy, fifth = (Student(room, f"Desk 7{number}") for number in range(5))
    idle = wait_until_idle(fifth.process)
    with ThreadPoolExecutor() as pool:
        responses = [pool.submit(student.evaluate) for student in busy]
        for student in busy:
            start_job(student.api, **ENDLESS)
        eventually(lambda: cpu_seconds(fifth.process) > idle + 0.3)
        run_job(fifth.api, layout="trap-4x3")
        ok(fifth.api.get(f"{fifth.layout}/solution"))
        waiting = [not response.done() for response in responses]
        for student in busy:
            ok(room.client("token").delete(f"/class/students/{student.id}/token"))
    assert all(waiting)


def test_sigterm_stops_a_request_and_tells_its_client(room):
    student = Student(room, "Desk 4")
    idle = wait_until_idle(student.process)
    with ThreadPoolExecutor() as pool:
        response = pool.submit(student.evaluate)
        eventually(lambda: cpu_seconds(student.process) > idle + 0.2)
        assert room.stop() == 0
    assert "stopping" in refused(response.result(), 503)
    assert "Traceback" not in room.log
