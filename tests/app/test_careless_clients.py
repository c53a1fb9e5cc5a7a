"""Clients that leave, stall or never read, and work that overruns, harm nobody else."""

import contextlib

import psutil
import pytest

from tests.app.calls import (
    ENDLESS,
    LONG_EVALUATION,
    new_layout,
    ok,
    refused,
    send,
    start_job,
)
from tests.server import Server, eventually


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"student_connections": 4, "max_body_bytes": 10**6}
    with Server(
        tmp_path_factory.mktemp("strict"), lab=True, join_code="code", processes=1, **limits
    ) as server:
        yield server


def test_waits_that_were_abandoned_give_their_connections_back(strict):
    api = strict.client(token := strict.join("Desk 1"))
    job = start_job(api, **ENDLESS)
    with contextlib.ExitStack() as waits:

        def wait_once_more():
            waits.enter_context(send(strict, token, f"GET /v1{job}?wait=3600"))
            return api.get("/me").status_code == 429

        eventually(wait_once_more)
    eventually(lambda: api.delete(job).is_success, seconds=30)


def test_stalled_small_uploads_hold_up_nobody(strict):
    with contextlib.ExitStack() as uploads:
        for number in range(3):
            chunk = "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"
            uploads.enter_context(
                send(strict, strict.join(f"Desk 2{number}"), "POST /v1/layouts", chunk)
            )
        api = strict.client(strict.join("Desk 3"))
        ok(api.post("/layouts", content=iter([b" " * 300_000, b'{"grid": "SG"}']), timeout=60))


def test_large_responses_that_nobody_reads_do_not_pile_up(strict):
    api = strict.client(token := strict.join("Desk 4"))
    path = f"/layouts/{new_layout(api, grid=['S' * 250] * 250, slip=0.2)}/mdp"
    with send(strict, token, f"GET /v1{path}") as unread:
        unread.recv(1)
        assert "read the responses" in refused(api.get(path), 429, "busy")
    eventually(lambda: api.get(path).is_success, seconds=30)


def test_work_that_exceeds_the_time_limit_is_refused(tmp_path):
    with Server(tmp_path, processes=1, max_compute_seconds=0.05) as server:
        response = server.client().post("/layouts/cliff-walking/evaluate", json=LONG_EVALUATION)
        refused(response, 422, "too_slow")


def test_a_dead_worker_process_is_replaced(strict):
    api = strict.client(strict.join("Desk 5"))
    assert api.get("/layouts/trap-4x3/render.svg").is_success
    [worker] = [
        each
        for each in psutil.Process(strict.process.pid).children()
        if "spawn_main" in str(each.cmdline())
    ]
    worker.kill()
    eventually(lambda: not worker.is_running())
    assert api.get("/layouts/trap-4x3/render.svg").is_success
