"""A researcher's notebook, in a real Jupyter kernel."""

import base64
import os
from types import SimpleNamespace

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from tests.gridlab.test_local import assert_ended
from tests.server import ROOT

LEARNER = """
class Counting(Learner):
    visits: PerAction

    def update(self, s, a, r, s2, terminal):
        self.visits[s, a] += 1
        target = r if terminal else r + self.gamma * self.max_q(s2)
        self.q[s, a] += self.alpha * (target - self.q[s, a])
"""


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('a file of the user was imported')")
    variables = os.environ | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(tmp_path / "ipython")}
    manager, client = start_new_kernel(startup_timeout=120, cwd=str(tmp_path), env=variables)
    yield manager, client
    client.stop_channels()
    if manager.has_kernel:
        manager.shutdown_kernel(now=True)


def run(kernel, code, on_output=lambda _text: None):
    """What a cell prints, what it shows, and its error."""
    cell = SimpleNamespace(printed="", shown={}, error=None)

    def take(message):
        content = message["content"]
        if message["msg_type"] == "stream":
            cell.printed += content["text"]
            on_output(content["text"])
        cell.shown |= content.get("data", {})
        if message["msg_type"] == "error":
            cell.error = f"{content['ename']}: " + "\n".join(content["traceback"])

    kernel[1].execute_interactive(code, output_hook=take, timeout=240, stop_on_error=False)
    return cell


def printed(kernel, code):
    cell = run(kernel, code)
    assert cell.error is None, cell.error
    return cell.printed.rpartition("\r")[2].strip()


def test_a_notebook_trains_redefines_compares_draws_and_interrupts(kernel):
    manager, _ = kernel
    printed(kernel, "import gridlab\nfrom rlcore.algorithms import Learner, PerAction")
    printed(kernel, 'lab, grid = gridlab.local(), ["S..#G", ".#...", "...X."]')
    printed(kernel, LEARNER)
    printed(kernel, 'job = lab.train(grid, algorithm=Counting, runs=20, seed=0, keep=["visits"])')
    assert printed(kernel, "print(job.policy().evaluation.optimal)") == "True"
    counted = "print(job.table('visits').sum() == job.episodes().lengths.sum())"
    assert printed(kernel, counted) == "True"

    printed(kernel, "First = Counting" + LEARNER.replace("target - self", "-target - self"))
    printed(
        kernel, "both = lab.train(grid, runs=20, seed=0, sweep={'algorithm': [First, Counting]})"
    )
    assert printed(kernel, "print(both.compare().final_return.low > 0)") == "True"

    for result in ("both", "both.curve()", "job.policy()", "lab.layout(job.spec['layout'])"):
        shown = run(kernel, result).shown
        assert base64.b64decode(shown["image/png"]).startswith(b"\x89PNG"), result
        assert len(shown["text/plain"]) < 1500, result

    wrong = LEARNER.replace("visits[s, a]", "visits[s, a + 9]")
    error = run(kernel, wrong + "lab.train(grid, algorithm=Counting)").error
    assert ": an index is out of range\n    self.visits[s, a + 9] += 1" in error

    interrupted = []

    def interrupt_once(text):
        if "%" in text and not interrupted:
            interrupted.append(manager.interrupt_kernel())

    cell = run(kernel, "lab.train(grid, episodes=100_000, runs=2000)", interrupt_once)
    assert cell.error.startswith("KeyboardInterrupt")
    assert printed(kernel, "print(lab.jobs()[0].status)") == "cancelled"

    started = psutil.Process(manager.provisioner.pid).children(recursive=True)
    assert started
    manager.shutdown_kernel()
    assert_ended(started)
