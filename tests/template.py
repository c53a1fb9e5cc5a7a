"""A process that has loaded the server, and forks a copy of itself for each server of a test.

Loading takes more than a second, and the tests start about a hundred servers.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import traceback
from functools import cached_property

from tests.server import MAIN, ROOT, environment, eventually


class Template:
    """Its process starts with the first fork, and ends when its input is closed."""

    @cached_property
    def _process(self):
        return subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=ROOT,
            env=environment() | {"OPENBLAS_NUM_THREADS": "1"},  # A fork copies only one thread.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        if "_process" in vars(self):
            self._process.communicate()

    def fork(self, folder, variables, prelude, log):
        """Run `gridlab serve`, as `subprocess.Popen` would."""
        return Copy(self, self.call(_fork, str(folder), variables, prelude, str(log)))

    def call(self, function, *arguments):
        print(json.dumps([function.__name__, arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


class Copy:
    """A forked server, with the methods of `subprocess.Popen` that the tests use."""

    def __init__(self, template, pid):
        self._template, self.pid, self.returncode = template, pid, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._template.call(_exit_status, self.pid)
        return self.returncode

    def wait(self, timeout=120):
        eventually(lambda: self.poll() is not None, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _fork(folder, variables, prelude, log):
    if pid := os.fork():
        return pid
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(log, os.O_WRONLY), 1)
        os.dup2(1, 2)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        sys.argv = ["gridlab", "serve"]
        exec(f"{prelude}\n{MAIN}", {})
    except SystemExit as end:
        os._exit(end.code)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _exit_status(pid):
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def _load():
    gc.disable()
    import app.serve  # noqa: F401
    import gridlab.cli  # noqa: F401
    from app.compute import warm

    warm.everything()
    gc.freeze()
    gc.enable()


if __name__ == "__main__":
    _load()
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), flush=True)
