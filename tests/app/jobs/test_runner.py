import sqlite3
from contextlib import closing

import psutil
import pytest

from tests.app.calls import (
    CHANGING,
    ENDLESS,
    FAMILY,
    HUGE,
    everything,
    ok,
    refused,
    run_job,
    start_job,
    wait_for_progress,
)
from tests.app.preludes import SLOW_TASKS
from tests.server import Server, eventually

# The short runs end between the kills, and the long ones are cut in the middle.
SWEEP = {"layout": "frozen-lake-8x8", "runs": 12, "seed": 3}
SWEEP |= {"sweep": {"algorithm": ["sarsa", "double_q_learning"], "episodes": [20, 6000]}}


def change(server, sql, *values):
    with closing(sqlite3.connect(server.data / "gridlab.sqlite")) as database, database:
        return database.execute(sql, values).fetchall()


def test_a_cancelled_job_sums_up_every_run_that_has_ended(tmp_path):
    with Server(tmp_path, SLOW_TASKS, processes=1, threads=1) as server:
        api = server.client()
        job = start_job(api, layout="trap-4x3", runs=200_000, episodes=20, seed=0)
        query = "SELECT total(stop - first) FROM job_blocks WHERE kind = 'results'"
        eventually(lambda: change(server, query)[0][0])
        [variant] = ok(api.post(f"{job}/cancel"))["variants"]
        assert variant["summary"]["runs"] == change(server, query)[0][0]


def test_jobs_that_are_killed_again_and_again_give_the_same_bits(tmp_path, api):
    with Server(tmp_path, SLOW_TASKS, processes=1, threads=1) as server:
        own = server.client()
        jobs = {start_job(own, **spec): spec for spec in (SWEEP, CHANGING, FAMILY)}
        server.kill()  # Acknowledged, and no more.
        for _ in range(3):
            server.start()
            wait_for_progress(own, jobs)
            server.kill()
            assert change(server, "SELECT status FROM jobs") == [("running",)] * 3
        server.prelude = ""
        server.start()
        for job, spec in jobs.items():
            assert everything(own, job) == everything(api, run_job(api, **spec))


def test_a_job_that_fails_or_keeps_crashing_the_server_says_why_and_harms_no_other(tmp_path):
    with Server(tmp_path, processes=1) as server:
        api = server.client()
        damaged, crasher, bystander = (start_job(api, **ENDLESS | {"runs": 1}) for _ in range(3))
        eventually(lambda: all(ok(api.get(job))["steps"] for job in (damaged, crasher, bystander)))
        server.kill()
        change(server, "UPDATE batches SET checkpoint = x'00' WHERE '/jobs/' || job = ?", damaged)
        change(server, "UPDATE jobs SET crashes = 2 WHERE '/jobs/' || id = ?", crasher)
        change(server, "UPDATE jobs SET crashes = 1 WHERE '/jobs/' || id = ?", bystander)
        server.start()
        assert "went down 3 times" in ok(api.get(crasher))["error"]
        failed = ok(api.get(f"{damaged}?wait=170"))
        assert (failed["status"], "ZstdError" in failed["error"]) == ("failed", True)
        steps = ok(api.get(bystander))["steps"]
        eventually(lambda: ok(api.get(bystander))["steps"] > steps)
        assert server.stop() == 0
        left = change(
            server, "SELECT status, crashes FROM jobs WHERE '/jobs/' || id = ?", bystander
        )
        assert left == [("queued", 0)]


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit another process's files")
def test_a_full_disk_gives_a_clear_error_and_what_was_stored_stays_whole(tmp_path):
    with Server(tmp_path, processes=1) as server:
        api = server.client()
        early = run_job(api, layout="trap-4x3", runs=2)
        stored = everything(api, early)
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_FSIZE, (2_000_000, psutil.RLIM_INFINITY))
        large = start_job(api, **HUGE)
        failed = ok(api.get(f"{large}?wait=170"))
        assert (failed["status"], "disk is full" in failed["error"]) == ("failed", True)
        process.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
        refused(api.post("/layouts", json={"grid": "SG"}), 507, "disk_full")
        assert "disk is full" in refused(api.get(f"{server.url}/health"), 503)
        assert everything(api, early) == stored
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        ok(api.get(f"{server.url}/health"))
        run_job(api, layout="trap-4x3")
        server.stop()
        assert change(server, "PRAGMA integrity_check") == [("ok",)]
