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
    names = "Client Error Job JobFailed Layout Refused Session Unreachable VectorSession"
    assert [getattr(gridlab, name).__name__ for name in dir(gridlab)] == names.split()
    for error in (gridlab.JobFailed, gridlab.Refused, gridlab.Unreachable):
        assert issubclass(error, gridlab.Error)
    assert not hasattr(gridlab, "Clint")


def test_help_loads_nothing_slow_and_the_client_nothing_of_the_server():
    loaded = python(
        "import sys, contextlib, io\n"
        "from gridlab.cli import command\n"
        "with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):\n"
        "    command(['--help'])\n"
        "print(*sys.modules, '|')\n"
        "from gridlab import Client\n"
        "print(*sys.modules)"
    )
    for_help, for_client = set(loaded[: loaded.index("|")]), set(loaded)
    assert not for_help & {"numpy", "httpx", "rich", "pydantic"}
    assert {"numpy", "httpx"} <= for_client
    assert not for_client & {"fastapi", "numba", "rlcore", "app", "gymnasium"}


def test_the_command_tells_its_version():
    code = "from gridlab.cli import command\ncommand(['--version'])"
    assert python(code) == ["gridlab", rlcore.__version__]


@pytest.mark.parametrize("imports", ["gymnasium", "gridlab, gymnasium"])
def test_gymnasium_finds_the_environment_whichever_is_imported_first(server, imports):
    make = f"gymnasium.make('gridlab:Remote-v0', layout='cliff-walking', url='{server.url}')"
    assert python(f"import {imports}\nprint({make}.reset()[0])") == ["36"]
