import subprocess
import sys

import pytest

from tests.server import ROOT, environment


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_every_reader_refuses_a_wasteful_file_before_it_fills_the_memory():
    command = [sys.executable, "-m", "tests.app.wasteful_files"]
    ran = subprocess.run(command, cwd=ROOT, env=environment(), capture_output=True, text=True)
    outcomes = dict(line.split("\t") for line in ran.stdout.splitlines())
    assert {name: each for name, each in outcomes.items() if each != "refused"} == {}, ran.stderr
    assert ran.returncode == 0, ran.stderr
    assert len(outcomes) > 30
