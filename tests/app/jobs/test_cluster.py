import contextlib
import math
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from app.jobs.cluster import Cluster
from app.jobs.remote import run_remotely
from app.jobs.task import Task
from rlcore.learning.plan import plan_job
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.spec import job_spec
from rlcore.stopping import Stopped, new_stop_flag, watching
from rlcore.worlds.catalogue import catalogue
from tests.app.calls import (
    CHANGING,
    FAMILY,
    LINEAR,
    cpu_seconds,
    everything,
    ok,
    run_job,
    start_job,
    wait_for_progress,
)
from tests.app.jobs.clusters import start_dask
from tests.app.preludes import SLOW_TASKS
from tests.server import Server, eventually, free_port

SWEEP = {"layout": "frozen-lake-8x8", "episodes": 6000, "runs": 16, "seed": 4}
SWEEP |= {"sweep": {"algorithm": ["q_learning", "expected_sarsa"]}}


@pytest.fixture
def dask(tmp_path):
    """Starts a Dask process on loopback, to be killed when the test ends."""
    with contextlib.ExitStack() as processes:
        yield lambda *arguments: processes.enter_context(start_dask(tmp_path, *arguments))


def test_jobs_outlast_a_worker_and_the_scheduler_and_give_the_same_bits(tmp_path, dask, api):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = ("worker", address, "--nthreads", "1", "--no-nanny")
    scheduler = dask("scheduler", "--port", str(port))
    workers = [dask(*worker, "--preload", SLOW_TASKS) for _ in range(2)]
    with Server(tmp_path, processes=1, scheduler=address) as server:
        own = server.client()
        jobs = {start_job(own, **spec): spec for spec in (SWEEP, CHANGING, FAMILY, LINEAR)}
        wait_for_progress(own, jobs)
        workers[0].kill()
        wait_for_progress(own, jobs)
        scheduler.kill()
        eventually(lambda: own.get(f"{server.url}/health").status_code == 503)
        assert [ok(own.get(job))["status"] for job in jobs] == ["running"] * len(jobs)
        dask("scheduler", "--port", str(port))
        dask(*worker)  # A Dask worker ends when it loses its scheduler.
        for job, spec in jobs.items():
            assert everything(own, job) == everything(api, run_job(api, **spec))


def test_a_task_that_is_stopped_frees_its_dask_worker(dask):
    port = free_port()
    dask("scheduler", "--port", str(port))
    worker = dask("worker", f"tcp://127.0.0.1:{port}", "--nthreads", "1", "--no-nanny")

    def task(**spec):
        """One task with no time limit."""
        layouts, algorithms = [catalogue()["cliff-walking"]], built_in_algorithms()
        checked = job_spec(algorithms)(layout="cliff-walking", **spec)
        plan = plan_job(checked, layouts, algorithms, 1)
        return Task(layouts, {0: plan.variants[0]}, {plan.batches[0]: None}, math.inf)

    def run(task, flag):
        with watching(flag):
            return cluster.run(task)

    short, process = task(episodes=1), psutil.Process(worker.pid)
    endless = task(
        episodes=10**5, epsilon=1, max_steps=10**6, algorithm="dyna_q", planning_steps=1000
    )
    flags = new_stop_flag(), new_stop_flag()
    with (
        ThreadPoolExecutor() as pool,
        contextlib.closing(Cluster(f"tcp://127.0.0.1:{port}", None)) as cluster,
    ):
        try:
            pool.submit(run, short, flags[0]).result(120)
            idle = cpu_seconds(process)
            stopped = pool.submit(run, endless, flags[1])
            eventually(lambda: cpu_seconds(process) > idle + 0.5)
            flags[1][0] = 1
            assert isinstance(stopped.exception(30), Stopped)
            assert pool.submit(run, short, flags[0]).result(30)[0].done
        finally:
            flags[0][0] = flags[1][0] = 1


def test_a_scheduler_without_gridlab_is_named(tmp_path, dask):
    (tmp_path / "app.py").touch()  # The scheduler finds this in its folder, in place of gridlab's.
    port = free_port()
    dask("scheduler", "--port", str(port))
    with contextlib.closing(Cluster(f"tcp://127.0.0.1:{port}", None)) as cluster:
        eventually(lambda: "install gridlab there too" in cluster.failure, seconds=60)


def test_a_worker_with_another_core_refuses_to_run():
    with pytest.raises(RuntimeError, match=r"the server has 0\.0\.9"):
        run_remotely("0.0.9", None, b"")
