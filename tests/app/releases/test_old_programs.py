"""Programs that follow the manual of 0.1.0 work with this server, with either release's client."""

import compileall
import io
import os
import subprocess
import sys
import tarfile

import pytest

from tests.server import ROOT, environment
from tests.test_docs import blocks, run

RELEASE = "40e1d85"  # The commit of 0.1.0.
PAGES = ["README.md"]
PAGES += [
    f"docs/{name}.md"
    for name in (
        "algorithms",
        "architecture",
        "checking-updates",
        "clients",
        "exact-answers",
        "figures",
        "jobs",
        "layouts",
        "map-files",
        "sessions",
    )
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The release's manual and examples, and its client in the folder `client`."""
    command = ["git", "archive", RELEASE, "README.md", "docs", "examples", "gridlab"]
    try:
        archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this copy has no git history")
    folder = tmp_path_factory.mktemp("0.1.0")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    (folder / "client").mkdir()
    (folder / "gridlab").rename(folder / "client" / "gridlab")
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


def test_the_list_has_every_page_with_examples(release):
    pages = [page for page in release.rglob("*.md") if blocks(page, "(?:bash|python)")]
    assert sorted(page.relative_to(release).as_posix() for page in pages) == sorted(PAGES)


@pytest.mark.parametrize("page", PAGES)
def test_the_old_manuals_examples_run(release, variables, page, server, tmp_path):
    for language in ("bash", "python"):
        if blocks(release / page, language):
            run(release / page, language, server, tmp_path, **variables)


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
