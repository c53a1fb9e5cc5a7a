"""Each example runs against a lab, with a token, and reaches the optimum of `trap-4x3`."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.server import ROOT, WINDOWS, environment

AGENTS = {
    "agent.py": sys.executable,
    "agent.mjs": "node",
    "Agent.java": "java",
    "agent.R": "Rscript",
}


def example(program, file, **settings):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command = [program, ROOT / "examples" / "agents" / file]
    quick_start = {"JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    variables = environment(**settings) | quick_start
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    if "no package called" in done.stderr:
        pytest.skip("R's jsonlite is not installed")
    return done


@pytest.mark.parametrize("file", AGENTS)
def test_an_agent_learns_by_stepping_and_is_graded(lab, file):
    token = lab.join(file)
    done = example(AGENTS[file], file, url=lab.url, token=token)
    assert done.stdout.splitlines() == ["value 0.666111", "gap 0.000000"], done.stderr
    [session] = lab.client(token).get("/sessions").json()["items"]
    assert (session["name"], session["episodes"]) == (file, 60)
    snapshots = lab.client(token).get(f"/sessions/{session['id']}/snapshots").json()
    assert snapshots["episodes"] == [10, 20, 30, 40, 50, 60]


@pytest.mark.skipif(WINDOWS or not shutil.which("curl"), reason="it needs a POSIX shell and curl")
def test_the_curl_walk_reaches_the_goal_and_stops_at_a_refusal(lab):
    done = example("sh", "walk.sh", url=lab.url, token=lab.join("walk.sh"))
    *steps, report = map(json.loads, done.stdout.splitlines())
    assert [step["observation"] for step in steps] == [8, 4, 0, 1, 2, 3]
    assert report["evaluation"]["optimal"]
    refused = example("sh", "walk.sh", url=lab.url)
    assert refused.returncode == 1
    assert "token_required" in refused.stderr
