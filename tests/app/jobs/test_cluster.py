import contextlib
import socket
import subprocess
import sys

import pytest

from app.jobs.remote import run_remotely
from tests.app.calls import everything, ok, run_job, start_job
from tests.server import Server, environment, eventually

SWEEP = {"layout": "frozen-lake-8x8", "episodes": 60_000, "runs": 16, "seed": 4}
SWEEP |= {"sweep": {"algorithm": ["q_learning", "expected_sarsa"]}}


@pytest.fixture
def dask(tmp_path):
    """Starts a Dask process on loopback, to be killed when the test ends."""
    with contextlib.ExitStack() as processes:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                command, cwd=tmp_path, env=environment(), stderr=subprocess.DEVNULL
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        yield start


def test_a_sweep_outlasts_a_worker_and_the_scheduler_and_gives_the_same_bits(tmp_path, dask, api):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    worker = ("worker", address, "--nthreads", "1", "--no-nanny")
    scheduler = dask("scheduler", "--port", str(port))
    workers = [dask(*worker), dask(*worker)]
    with Server(tmp_path, processes=1, scheduler=address) as server:
        own = server.client()
        job = start_job(own, **SWEEP)

        def wait_for_progress():
            before = ok(own.get(job))["progress"]
            eventually(lambda: ok(own.get(job))["progress"] > before)

        wait_for_progress()
        workers[0].kill()
        wait_for_progress()
        scheduler.kill()
        eventually(lambda: own.get(f"{server.url}/health").status_code == 503)
        assert ok(own.get(job))["status"] == "running"
        dask("scheduler", "--port", str(port))
        dask(*worker)  # A Dask worker ends when it loses its scheduler.
        assert everything(own, job) == everything(api, run_job(api, **SWEEP))


def test_a_worker_with_another_core_refuses_to_run():
    with pytest.raises(RuntimeError, match=r"the server has 0\.0\.9"):
        run_remotely("0.0.9", b"")
