"""`gridlab.local()`: a private server that takes classes, and ends with its program."""

import gc
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

import gridlab
from rlcore.algorithms.sarsa import Sarsa
from rlcore.learning.train import train
from rlcore.worlds.layout import Layout

ROWS = ["S.G"]
CELL = """
from __future__ import annotations
from rlcore.algorithms import Learner, PerAction
import constants
class Mine(Learner):
    tries: PerAction
    scale: float = 1.0
    def update(self, s, a, r, s2, terminal):
        self.tries[s, a] += 1
        self.q[s, a] = self.scale * BONUS + constants.EXTRA + r
"""


@pytest.fixture(scope="module")
def private():
    with gridlab.local() as client:
        yield client


def test_a_class_is_trained_as_it_is_now(private, tmp_path, monkeypatch):
    (tmp_path / "constants.py").write_text("EXTRA = 0.5")
    monkeypatch.syspath_prepend(tmp_path)
    cell = vars(notebook := type(sys)("notebook"))
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    exec(CELL + "BONUS = 2", cell)
    first = private.train(ROWS, algorithm=notebook.Mine, scale=3, seed=0)
    assert first.q().max() == 3 * 2 + 0.5 + 1
    old, notebook.BONUS, notebook.constants.EXTRA = notebook.Mine, 10, 0.25
    exec(CELL.replace("+ r", "- r"), cell)
    both = private.train(ROWS, sweep={"algorithm": [old, notebook.Mine, Sarsa]}, epsilon=1, seed=0)
    assert [each.label for each in both.variants] == ["mine", "mine_2", "sarsa"]
    assert (both.q(0)[1, 3], both.q(1)[1, 3]) == (11.25, 9.25)
    assert first.q().max() == 7.5
    digests = [private.train(ROWS, algorithm=old).learners.mine for _ in range(2)]
    assert digests == [both.learners.mine] * 2  # So it is not compiled again.
    assert "mine" in [each["name"] for each in private.algorithms()]
    del sys.modules["constants"]


def test_a_class_that_is_no_learner_is_refused(private):
    with pytest.raises(gridlab.Refused, match="must be a subclass"):
        private.train(ROWS, algorithm=dict)
    with pytest.raises(gridlab.Error, match="the class itself, `Sarsa`"):
        private.train(ROWS, algorithm=Sarsa())


def test_a_class_takes_the_place_of_no_other_algorithm(private):
    classes = [type(name, (Sarsa,), {}) for name in ("MyTD", "MyTd", "MyTD2", "PSRL")]
    server, names = private._connection.private, {}  # A job would compile all four.
    for each in classes:
        names[each] = server.define(each, names)
    assert list(names.values()) == ["my_td", "my_td_2", "my_td_2_2", "psrl_2"]
    assert {*names.values(), "psrl"} <= {each["name"] for each in private.algorithms()}


def test_an_ordinary_server_is_sent_no_class(client):
    with pytest.raises(gridlab.Error, match=r"takes no code.*gridlab\.local"):
        client.train("trap-4x3", algorithm=Sarsa)


def test_every_call_takes_every_form_of_a_layout(private, client):
    table = {"P": np.eye(2)[:, None], "R": np.array([[1.0], [0.0]]), "start": [1, 0], "gamma": 0.5}
    forms = [ROWS, tuple(ROWS), {"grid": ROWS}, Layout(grid=ROWS), private.add_layout(ROWS)]
    for layout in [*forms, client.add_layout(ROWS)]:
        assert private.solve(layout).values[0] == pytest.approx(-0.04 + 0.95)
        assert private.evaluate(layout, "optimal").evaluation.optimal
        assert private.start_session(layout).observation_space.n == 3
        job = private.train(
            layout, episodes=20, seed=0, changes=[{"after_steps": 5, "layout": layout}]
        )
        [in_memory] = train(
            layout, episodes=20, seed=0, changes=[{"after_steps": 5, "layout": layout}]
        )
        assert job.q().tolist() == in_memory.q().tolist()
    for layout in (table, Layout(**{name: np.array(x).tolist() for name, x in table.items()})):
        assert private.solve(layout).values[0] == pytest.approx(2)
        assert train(layout, algorithm="value_iteration")[0].q()[0, 0] == pytest.approx(2, abs=1e-3)


def test_the_same_rows_are_stored_once_and_again_after_a_deletion(private):
    ids = {private.start_session(["SG."]).layout for _ in range(2)}
    assert len(ids) == 1
    private.solve(["SG.."])
    private.layouts()[-1].delete()
    assert private.solve(["SG.."]).values[0] == 1


def test_results_have_a_short_text_form(private):
    job = private.train("cliff-walking", runs=3, seed=0)
    [trained] = train("cliff-walking", runs=3, seed=0)
    results = [job, job.curve(), job.policy(), job.episodes(), private.layout("dyna-maze")]
    results += [trained, trained.curve(), trained.policy(), trained.summary(), trained.snapshots()]
    assert max(len(repr(each)) for each in results) < 1500


@pytest.mark.parametrize("fields", [{}, {"total_steps": 50}, {"algorithm": "value_iteration"}])
def test_a_result_in_memory_has_a_picture(fields):
    assert train(ROWS, **fields)[0]._repr_png_().startswith(b"\x89PNG")


def test_nobody_without_the_token_gets_anything(private):
    for method, path in [("GET", "/"), ("GET", "/v1/layouts"), ("POST", "/v1/join")]:
        for headers in ({}, {"Authorization": "Bearer guess"}):
            response = httpx.request(method, private.url + path, headers=headers, trust_env=False)
            assert response.status_code == 403


def test_a_folder_keeps_results_and_may_be_opened_twice(tmp_path):
    before = set(psutil.Process().children())
    first = gridlab.local(tmp_path)
    [server] = set(psutil.Process().children()) - before
    with gridlab.local(str(tmp_path)) as second:
        id = second.add_layout(ROWS).id
    assert first.layout(id).grid == ROWS
    del first, second
    gc.collect()
    assert not server.is_running()
    with gridlab.local(tmp_path) as later:
        assert later.layout(id).grid == ROWS


PROGRAM = """
import gc, logging, os, signal, sys, threading, time, gridlab
def state():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    tuning = gc.isenabled(), gc.get_freeze_count(), sys.getswitchinterval()
    return handlers, tuning, dict(os.environ), sys.path[:], logging.root.handlers[:]
before = state()
lab = gridlab.local()
lab.add_layout(["SG"])
print(state() == before, sorted({"app", "numba", "fastapi"} & set(sys.modules)), flush=True)
time.sleep(100)
"""


def test_it_leaves_the_program_alone_and_ends_even_if_that_is_killed(tmp_path, monkeypatch):
    for name in ("app", "sqlite3"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a file of the user was imported')")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("GRIDLAB_HOST", "0.0.0.0")
    monkeypatch.setenv("PYTHONPATH", str(Path(gridlab.__file__).parents[1]))
    command = [sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as program:
        try:
            assert program.stdout.readline() == "True []\n"
            started = psutil.Process(program.pid).children(recursive=True)
            addresses = {each.laddr.ip for each in started[0].net_connections()}
            [folder] = temporary.glob("gridlab-*")
            assert (addresses, folder.stat().st_mode & 0o777) == ({"127.0.0.1"}, 0o700)
        finally:
            program.kill()
    assert_ended(started)
    assert not folder.exists()


def assert_ended(processes):
    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, processes))
