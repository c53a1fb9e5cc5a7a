"""Connections that stay silent or never read are closed, and cannot take a lab down."""

import socket
import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from tests.app.calls import ENDLESS, new_layout, new_session, ok, play, refused, run_job, send
from tests.app.preludes import clock_stopped, stoppable_clock
from tests.server import Server, eventually

LAB = {"lab": True, "join_code": "code", "teacher_token": "token", "processes": 1}
WITHOUT_UVLOOP = "import sys; sys.modules['uvloop'] = None"

needs_limits = pytest.mark.skipif(not psutil.LINUX, reason="only Linux has `prlimit`")


def connect(server):
    return socket.create_connection(("127.0.0.1", server.settings["port"]), timeout=60)


def is_closed(connection):
    """Read until the server closes the connection. If it never does, this times out."""
    with suppress(ConnectionError):
        while connection.recv(2**20):
            pass
    return True


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    limits = {"max_silent_seconds": 2, "max_body_bytes": 10**6}
    clock = stoppable_clock("app.http.connections")
    with Server(tmp_path_factory.mktemp("impatient"), clock, **LAB, **limits) as server:
        yield server


def test_silent_connections_are_closed_and_a_waiting_request_is_not(impatient):
    api = impatient.client(token := impatient.join("Desk 1"))
    job = "/jobs/" + ok(api.post("/jobs", json=ENDLESS))["id"]
    starts = [
        b"",
        b"GET /health HTTP/1.1\r\nHost",
        b"GET /health HTTP/1.1\r\n\r\nGET /hea",
        b"POST /v1/join HTTP/1.1\r\nContent-Length: 9\r\n\r\n{",
    ]
    with send(impatient, token, f"GET /v1{job}?wait=600") as waiting, ExitStack() as opened:
        silent = [opened.enter_context(connect(impatient)) for _ in starts]
        for connection, start in zip(silent, starts, strict=True):
            connection.sendall(start)
        assert all(map(is_closed, silent))
        ok(api.post(f"{job}/cancel"))
        assert waiting.recv(12) == b"HTTP/1.1 200"


def test_endless_headers_are_cut_off(server):
    with connect(server) as connection, pytest.raises(ConnectionError):  # noqa: PT012
        connection.sendall(b"GET /health HTTP/1.1\r\nPadding: ")
        for _ in range(64):
            connection.sendall(b"x" * 2**20)


def test_unread_files_count_against_their_owner_until_the_time_limit(impatient):
    api = impatient.client(token := impatient.join("Desk 2"))
    with clock_stopped(impatient):
        layout = new_layout(api, grid=["S" + "." * 549] + ["." * 550] * 548 + ["." * 549 + "G"])
        path = run_job(api, layout=layout, episodes=1, max_steps=1) + "/q.npy"
        size = len(api.get(path).content)
    assert size > 550 * 550 * 4 * 8
    for owner in (token, "token"):
        reader = impatient.client(owner)
        with send(impatient, owner, f"GET /v1{path}") as unread:
            with clock_stopped(impatient):
                unread.recv(1)
                assert "read the responses" in refused(reader.get(path), 429, "busy")
            eventually(lambda reader=reader: len(reader.get(path).content) == size, seconds=30)
            assert is_closed(unread)


@needs_limits
@pytest.mark.parametrize("prelude", ["", WITHOUT_UVLOOP], ids=["uvloop", "asyncio"])
def test_a_lab_outlasts_a_flood_of_connections_and_a_lack_of_descriptors(tmp_path, prelude):
    server = Server(tmp_path, prelude, **LAB)
    server.launcher = ("prlimit", "--nofile=256")
    with server, ExitStack() as flood:
        api = server.client(server.join("Desk 1"))
        session = new_session(api, new_layout(api, grid=["SG"], slip=0.0))
        play(api, session, "right")
        silent = [flood.enter_context(connect(server)) for _ in range(400)]
        assert ok(server.client("token").get("/me"))["teacher"]
        silent[0].settimeout(5)  # It must have been closed to make room, and not by its timer.
        assert is_closed(silent[0])
        flood.close()

        process = psutil.Process(server.process.pid)
        ok(api.get("/me"))
        eventually(lambda: process.num_fds() < 100)
        process.rlimit(psutil.RLIMIT_NOFILE, (3, 256))  # Now `accept` fails, and so does `open`.
        flood.enter_context(connect(server))
        play(api, session, "right")
        eventually(lambda: "Too many open files" in server.log)
        eventually(lambda: saved_episodes(server) == 2)
        process.rlimit(psutil.RLIMIT_NOFILE, (256, 256))
        assert ok(server.client("token").get("/me"))["teacher"]
        assert server.stop() == 0


def saved_episodes(server):
    with closing(sqlite3.connect(server.data / "gridlab.sqlite")) as database:
        return database.execute("SELECT episodes FROM sessions").fetchone()[0]


@pytest.mark.parametrize("path", ["/jobs", "/sessions", "/layouts"])
def test_a_request_that_was_waiting_is_refused_once_its_token_is_revoked(lab, teacher, path):
    token = lab.join(f"Revoked at {path}")
    id = ok(lab.client(token).get("/me"))["id"]
    body = b'{"base": "trap-4x3"}' if path == "/layouts" else b'{"layout": "trap-4x3"}'
    head = f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    with send(lab, token, f"POST /v1{path}", head) as waiting:
        assert b"100 Continue" in waiting.recv(1000)
        ok(teacher.delete(f"/class/students/{id}/token"))
        waiting.sendall(body)
        assert waiting.recv(12) == b"HTTP/1.1 401"
    assert ok(teacher.get("/jobs", params={"owner": id}))["items"] == []


def test_a_job_that_waits_for_the_database_behind_a_revocation_never_starts(lab, teacher):
    token = lab.join("Revoked in the queue")
    api = lab.client(token)
    id, body = ok(api.get("/me"))["id"], '{"layout": "trap-4x3"}'
    run_job(api, layout="trap-4x3")
    revoke = f"DELETE /v1/class/students/{id}/token"
    with closing(sqlite3.connect(lab.data / "gridlab.sqlite")) as other, ExitStack() as opened:
        other.execute("BEGIN IMMEDIATE")  # Both writes wait for this one, in their order.
        opened.enter_context(send(lab, lab.settings["teacher_token"], revoke))
        ok(lab.client(token).get("/me"))  # The server has read the earlier request by now.
        rest = f"Content-Length: {len(body)}\r\n\r\n{body}"
        post = opened.enter_context(send(lab, token, "POST /v1/jobs", rest))
        time.sleep(0.3)  # A job that has not reached the queue by then is refused too.
        other.rollback()
        assert post.recv(12) == b"HTTP/1.1 401"
    assert len(ok(teacher.get("/jobs", params={"owner": id}))["items"]) == 1
