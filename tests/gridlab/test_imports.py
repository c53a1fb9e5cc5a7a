import subprocess
import sys

import pytest

import gridlab
import rlcore


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_public_names():
    names = "Assignment Client Error Job JobFailed Layout Refused Session Unreachable VectorSession"
    assert [getattr(gridlab, name).__name__ for name in dir(gridlab)] == [*names.split(), "local"]
    for error in (gridlab.JobFailed, gridlab.Refused, gridlab.Unreachable):
        assert issubclass(error, gridlab.Error)
    assert not hasattr(gridlab, "Clint")


def test_help_loads_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "gridlab", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "httpx", "rich", "pydantic", "gymnasium"}


def test_the_client_loads_nothing_of_the_server():
    loaded = set(python("import sys, gridlab.gym.remote\nprint(*sys.modules)"))
    assert {"numpy", "httpx"} <= loaded
    assert not loaded & {"fastapi", "numba", "rlcore", "app"}


def test_the_client_works_without_gymnasium():
    code = (
        "import sys\nsys.modules['gymnasium'] = None\nimport gridlab\nprint(gridlab.Client().url)"
    )
    assert python(code) == ["http://localhost:8000"]


def test_an_old_gymnasium_gets_a_plain_message():
    said = python(
        "import gymnasium, gridlab\n"
        "del gymnasium.vector.AutoresetMode  # It came with Gymnasium 1.1.\n"
        "try: gymnasium.make('gridlab:Local-v0', layout='trap-4x3')\n"
        "except gridlab.Error as error: print(error)"
    )
    assert "pip install --upgrade" in " ".join(said)


def test_the_command_tells_its_version():
    code = "from gridlab.cli import command\ncommand(['--version'])"
    assert python(code) == ["gridlab", rlcore.__version__]


@pytest.mark.parametrize("imports", ["gymnasium", "gridlab, gymnasium"])
def test_gymnasium_finds_the_environment_whichever_is_imported_first(server, imports):
    make = f"gymnasium.make('gridlab:Remote-v0', layout='cliff-walking', url='{server.url}')"
    assert python(f"import {imports}\nprint({make}.reset()[0])") == ["36"]
