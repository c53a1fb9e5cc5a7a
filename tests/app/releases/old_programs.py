"""Programs that follow a released manual work with this server, with the old client or the new.

They take minutes, so only `make test-releases` runs them. By its name, pytest skips this file.
"""

import compileall
import os
import subprocess
import sys

import pytest

from tests.releases import COMMITS, extract
from tests.server import ROOT, environment
from tests.test_docs import blocks, run


@pytest.fixture(scope="module", params=COMMITS)
def release(request, tmp_path_factory):
    """A release's manual and examples, and its client and core in the folder `client`."""
    folder = tmp_path_factory.mktemp(request.param)
    extract(request.param, folder, "README.md", "docs", "examples")
    extract(request.param, folder / "client", "gridlab", "rlcore")
    compileall.compile_dir(folder / "client", quiet=1)  # Many commands import it.
    return folder


@pytest.fixture(params=["old client", "new client"])
def variables(request, release):
    """With these, `import gridlab` and the `gridlab` command use one release's client."""
    first = release / "client" if request.param == "old client" else ROOT
    (profile := release / "profile.sh").write_text('gridlab() { python -m gridlab "$@"; }')
    return {"PYTHONPATH": os.pathsep.join([str(first), str(ROOT)]), "BASH_ENV": str(profile)}


def test_the_old_client_is_the_one_that_runs(release, variables, tmp_path):
    command = [sys.executable, "-c", "import gridlab; print(gridlab.__file__)"]
    found = subprocess.check_output(command, cwd=tmp_path, env=environment() | variables, text=True)
    assert found.startswith(variables["PYTHONPATH"].split(os.pathsep)[0])


@pytest.mark.parametrize("language", ["bash", "python"])
def test_the_old_manuals_examples_run(release, variables, language, server, tmp_path_factory):
    pages = [page for page in sorted(release.rglob("*.md")) if blocks(page, language)]
    assert len(pages) > 5
    for page in pages:
        run(page, language, server, tmp_path_factory.mktemp(page.stem), **variables)


def test_the_old_agent_that_needs_no_client_reaches_the_optimum(release, server):
    command = [sys.executable, release / "examples" / "agents" / "agent.py"]
    printed = subprocess.check_output(command, env=environment(url=server.url), text=True)
    assert printed.splitlines() == ["value 0.666111", "gap 0.000000"]


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5])
def test_an_old_lesson_prints_what_it_printed(release, variables, number, server, tmp_path):
    [script] = (release / "examples" / "labs").glob(f"lab{number}*.py")
    [lesson] = (release / "docs" / "labs").glob(f"{number}*.md")
    variables = environment(url=server.url) | variables
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "\n".join(blocks(lesson, "text"))
