"""The source of the earlier releases, taken from the git history, for tests and benchmarks."""

import io
import subprocess
import tarfile

from tests.server import ROOT

COMMITS = {"0.1.0": "40e1d85", "0.2.0": "ca368ce"}


def extract(release, folder, *paths):
    """Write a release's files into `folder`: all of them, or only those below `paths`."""
    command = ["git", "archive", COMMITS[release], *paths]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
