"""A user's learners on a server: given with `--learners`, and run like any other."""

import psutil
import pytest

from rlcore.learning.own.loading import load_learners
from rlcore.learning.train import train
from tests.app.calls import (
    cpu_seconds,
    everything,
    ok,
    refused,
    run_job,
    start_job,
    wait_until_idle,
)
from tests.app.jobs.clusters import start_dask
from tests.app.preludes import SLOW_TASKS
from tests.server import Server, eventually, free_port

COUNT_BONUS = '''\
from rlcore.algorithms import Learner, PerAction


class CountBonus(Learner):
    """Q-learning with a bonus for rarely tried actions."""

    bonus: float = 0.5  # A parameter: validated, sweepable, and shown in the page's form.
    visits: PerAction  # A (states, actions) table that starts at 0 in each run.

    def update(self, s, a, r, s2, terminal):
        self.visits[s, a] += 1
        target = r + self.bonus / self.visits[s, a] ** 0.5
        if not terminal:
            target += self.gamma * self.max_q(s2)
        self.q[s, a] += self.alpha * (target - self.q[s, a])
'''
LEARNERS = f"""{COUNT_BONUS}

class BadIndex(Learner):
    def update(self, s, a, r, s2, terminal):
        self.q[s + 10**9, a] = r


class Typo(Learner):
    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = self.alpah


class Counting(Learner):
    rho: float = -1.0
    seen: int
    lengths: int

    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = r
        while self.rho > 0:
            pass

    def end_episode(self, s, terminal):
        self.rho -= 0.5
        self.seen += 1
"""
SWEEP = {"layout": "dyna-maze", "episodes": 40, "runs": 3, "seed": 0}
SWEEP |= {"sweep": {"algorithm": ["count_bonus", "q_learning"], "bonus": [0, 0.5]}}
LONG = {"layout": "frozen-lake-8x8", "algorithm": "count_bonus", "bonus": 0.001, "seed": 1}
LONG |= {"episodes": 6000, "runs": 2, "epsilon": 0.1}


def saved(folder, source):
    folder.mkdir(exist_ok=True)
    (file := folder / "learners.py").write_text(source)
    return file


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    with Server(folder, processes=1, learners=saved(folder, LEARNERS)) as running:
        yield running


def test_a_learner_is_listed_swept_drawn_and_replayed_like_any_other(own):
    api = own.client()
    listed = {each["name"]: each for each in ok(api.get("/algorithms"))["items"]}
    defaults = {each["name"]: each["default_value"] for each in listed["count_bonus"]["parameters"]}
    assert defaults["bonus"] == 0.5
    assert "bonus" in refused(api.post("/jobs", json=LONG | {"bonus": "big"}), 422)

    job = run_job(api, **SWEEP)
    for path in ("curve", "snapshots", "q", "policy"):
        without, with_bonus, built_in = (ok(api.get(f"{job}/{path}?variant={v}")) for v in range(3))
        for view in (without, with_bonus, built_in):
            for name in ("variant", "label", "params"):
                view.pop(name, None)
        assert without == built_in != with_bonus
    early = ok(api.get(f"{job}/snapshots?variant=1"))["episodes"][1]
    assert ok(api.get(f"{job}/policy?variant=1&at={early}"))["at"] == early
    assert api.get(f"{job}/curve.svg").raise_for_status().text.startswith("<")

    code = load_learners(own.settings["learners"])[0].code
    [plain] = train("dyna-maze", algorithm=code, episodes=40, seed=0, compiled=False)
    assert ok(api.get(f"{job}/q?variant=1"))["q"][18] == plain.q()[18].tolist()

    options = ("--algorithm", "count_bonus", "--set", "bonus=0.25", "--url", own.url)
    done = own.command("train", "dyna-maze", *options)
    assert (done.returncode, "count_bonus" in done.stdout) == (0, True), done.stderr


def test_a_variable_becomes_a_curve(own):
    api = own.client()
    spec = {"layout": "trap-4x3", "algorithm": "counting", "episodes": 3, "runs": 2}
    job = run_job(api, **spec, metrics=["rho", "seen"])
    curve = ok(api.get(f"{job}/curve"))
    assert curve["rho"]["mean"] == curve["rho"]["low"] == [-1.5, -2, -2.5]
    assert curve["seen"]["mean"] == [1, 2, 3]
    assert "rho_mean" in api.get(f"{job}/curve.csv").text
    assert ok(api.get(f"{job}/curve/axes?column=rho"))["y_label"] == "rho"
    assert "rename" in refused(api.post("/jobs", json=spec | {"metrics": ["lengths"]}), 422)


def test_cancelling_ends_a_loop_that_never_ends(own):
    api, spec = own.client(), {"layout": "trap-4x3", "algorithm": "counting", "runs": 2}
    run_job(api, **spec)  # This compiles it.
    server = psutil.Process(own.process.pid)
    idle = wait_until_idle(server)
    job = start_job(api, **spec, rho=1)
    eventually(lambda: cpu_seconds(server) > idle + 0.3)
    assert ok(api.post(f"{job}/cancel"))["status"] == "cancelled"
    assert wait_until_idle(server) < idle + 10


@pytest.mark.parametrize(
    ("algorithm", "error"),
    [
        ("bad_index", "learners.py, line 20: an index is out of range"),
        ("typo", "learners.py, line 25: `self.alpah` does not exist"),
    ],
)
def test_a_bad_learner_fails_its_own_job_and_no_other(own, algorithm, error):
    api = own.client()
    job = start_job(api, layout="dyna-maze", algorithm=algorithm, runs=70)
    failed = ok(api.get(f"{job}?wait=170"))
    assert (failed["status"], error in failed["error"]) == ("failed", True), failed["error"]
    run_job(api, **SWEEP)


def test_a_file_that_cannot_load_stops_the_start_with_its_line(tmp_path):
    file = saved(tmp_path, COUNT_BONUS.replace("PerAction  #", "PerActoin  #"))
    done = Server(tmp_path).command("serve", "--port", 0, "--learners", file)
    assert done.returncode != 0
    assert f"{file}, line 8: NameError: name 'PerActoin' is not defined" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_job_resumes_on_the_same_file_only_and_its_results_need_no_file(own, tmp_path):
    expected = everything(own.client(), run_job(own.client(), **LONG))
    with Server(tmp_path, SLOW_TASKS, processes=1, learners=saved(tmp_path, COUNT_BONUS)) as server:
        api = server.client()

        def begun(**spec):
            job = start_job(api, **spec)
            eventually(lambda: ok(api.get(job))["progress"] > 0)
            return job

        resumed = begun(**LONG)
        assert ok(api.get(resumed))["status"] == "running"
        server.kill()
        server.prelude = ""
        server.start()
        assert everything(api, resumed) == expected

        changed = begun(**LONG | {"episodes": 10**6, "runs": 200})
        server.kill()
        saved(tmp_path, COUNT_BONUS.replace("** 0.5", "** 0.6"))
        server.start()
        failed = ok(api.get(f"{changed}?wait=170"))
        assert failed["status"] == "failed"
        assert "the code of `count_bonus` has changed" in failed["error"]

        server.kill()
        server.settings.pop("learners").unlink()
        server.start()
        assert everything(api, resumed) == expected
        assert ok(api.get(f"{resumed}/policy"))["actions"]
        api.get(f"{resumed}/curve.svg").raise_for_status()
        assert len(ok(api.get("/jobs"))["items"]) == 2


def test_a_dask_worker_must_hold_the_same_file(own, tmp_path):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    workers_file = saved(tmp_path / "worker", LEARNERS.replace("** 0.5", "** 0.6"))
    given = {"scheduler": address, "learners": saved(tmp_path, LEARNERS)}
    worker = ("worker", address, "--nthreads", "1", "--no-nanny")
    with (
        start_dask(tmp_path, "scheduler", "--port", str(port)),
        start_dask(tmp_path, *worker, learners=workers_file),
        Server(tmp_path, processes=1, **given) as server,
    ):
        api = server.client()
        failed = ok(api.get(f"{start_job(api, **SWEEP)}?wait=170"))
        assert (failed["status"], "differs from the server's" in failed["error"]) == (
            "failed",
            True,
        )
        saved(tmp_path / "worker", LEARNERS)
        expected = everything(own.client(), run_job(own.client(), **SWEEP))
        assert everything(api, run_job(api, **SWEEP)) == expected
