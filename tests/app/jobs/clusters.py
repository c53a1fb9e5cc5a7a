"""Dask processes on loopback, for the tests that need a cluster."""

import contextlib
import subprocess
import sys

from tests.server import environment


@contextlib.contextmanager
def start_dask(folder, *arguments, **settings):
    """A scheduler or a worker, which is killed when the `with` block ends."""
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(
        command, cwd=folder, env=environment(**settings), stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()
