"""Starting and stopping the command in awkward surroundings, and at awkward moments."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.app.calls import new_layout, new_session, ok, play, send, start_job
from tests.server import WINDOWS, Server, eventually

needs_signals = pytest.mark.skipif(WINDOWS, reason="Windows cannot send Ctrl+C to one process")

NEVER_COMPILES = '''
import threading
from pathlib import Path

from numba.core import event

from rlcore.algorithms import Learner


class Idle(Learner):
    """Learns nothing."""

    def update(self, s, a, r, s2, terminal):
        pass


class Stall(event.Listener):
    def on_start(self, _event):
        if Path("stall").exists() and threading.current_thread().name.startswith("worker"):
            Path("stalled").touch()
            threading.Event().wait()

    def on_end(self, _event):
        pass


event.register("numba:compile", Stall())
'''


@pytest.fixture(autouse=True)
def _start_python_for_each_server(monkeypatch):
    monkeypatch.setattr(Server, "template", None)


def press_ctrl_c(server):
    """A terminal sends the signal to the worker processes too."""
    with suppress(psutil.NoSuchProcess):
        for process in [parent := psutil.Process(server.process.pid), *parent.children()]:
            process.send_signal(signal.SIGINT)


def assert_clean_exit(server):
    assert server.process.wait(30) == 0
    assert [word for word in ("Traceback", "Warning", "ERROR") if word in server.log] == [], (
        server.log
    )


def test_a_users_own_app_in_the_folder_or_on_the_path_does_not_hide_the_server(tmp_path):
    for name in ("app.py", "project/app.py", "project/migrations/__init__.py"):
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        file.write_text("raise SystemExit('the wrong file was imported')")
    server = Server(tmp_path, processes=1)
    path = [str(tmp_path / "project"), os.environ.get("PYTHONPATH", "")]
    server.variables["PYTHONPATH"] = os.pathsep.join(filter(None, path))
    with server:
        assert server.client().get("/layouts/trap-4x3/render.svg").is_success  # A process draws it.


@needs_signals
def test_ctrl_c_while_the_server_or_its_workers_load_is_quiet(tmp_path):
    server = Server(tmp_path, processes=1)
    server.launch()
    try:
        eventually(lambda: psutil.Process(server.process.pid).memory_info().rss > 70e6)
        press_ctrl_c(server)
        assert_clean_exit(server)
        with server, ThreadPoolExecutor(1) as thread:
            thread.submit(server.client().get, "/layouts/trap-4x3/render.svg")
            children = psutil.Process(server.process.pid).children
            eventually(lambda: [each for each in children() if each.memory_info().rss > 20e6])
            press_ctrl_c(server)
            assert_clean_exit(server)
    finally:
        server.kill()


def test_ctrl_c_while_the_command_loads_is_quiet(tmp_path):
    (tmp_path / "typer.py").write_text("raise KeyboardInterrupt")
    done = Server(tmp_path).command("--help")
    assert (done.returncode != 0, done.stdout, done.stderr) == (True, "", "")


def test_a_first_start_can_be_stopped_while_it_compiles(tmp_path):
    server = Server(tmp_path, processes=1)
    server.variables["NUMBA_CACHE_DIR"] = str(tmp_path / "empty cache")
    with server:
        eventually(psutil.Process(server.process.pid).children)
        server.stop()
        assert_clean_exit(server)


@needs_signals
def test_ctrl_c_twice_is_quiet_and_saves_the_sessions(tmp_path):
    with Server(tmp_path, processes=1, lab=True, teacher_token="token") as server:
        api = server.client("token")
        session = new_session(api, new_layout(api, grid=["SG"], slip=0.0))
        with send(server, "token", "POST /v1/layouts", "Content-Length: 9\r\n\r\n{"):
            play(api, session, "right")
            for _ in range(2):
                press_ctrl_c(server)
                time.sleep(0.05)
            assert_clean_exit(server)
        server.start()
        assert ok(api.get(session))["episodes"] == 1


def test_the_server_stops_without_waiting_for_the_compiler(tmp_path):
    (tmp_path / "idle.py").write_text(NEVER_COMPILES)
    with Server(tmp_path, processes=1, learners=tmp_path / "idle.py") as server:
        (tmp_path / "stall").touch()
        start_job(server.client(), layout="trap-4x3", algorithm="idle")
        eventually((tmp_path / "stalled").exists)
        server.stop()
        assert_clean_exit(server)
