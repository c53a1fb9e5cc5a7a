"""On Windows, output that goes to a pipe or a file is in a code page that has no arrows."""

import subprocess
import sys

from tests.server import ROOT, environment


def printed_in_cp1252(server, folder, *arguments):
    variables = environment(url=server.url) | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, encoding="cp1252"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_policy_is_printed_with_plain_arrows(server, tmp_path):
    code = "import gridlab; print(gridlab.Client().train('trap-4x3', seed=0).policy(), 'γ é ☃')"
    text = printed_in_cp1252(server, tmp_path, "-c", code)
    assert ">>>G\n^#^X\n" in text
    assert text.endswith("gamma é \\u2603\n")


def test_a_lesson_runs(server, tmp_path):
    lesson = ROOT / "examples" / "labs" / "lab3_mdp.py"
    assert ">>>G" in printed_in_cp1252(server, tmp_path, lesson)
