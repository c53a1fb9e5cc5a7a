"""A client and the command, both pointed at the shared server."""

import pytest
from typer.testing import CliRunner

import gridlab
from gridlab.cli import command


@pytest.fixture(autouse=True)
def _no_settings_of_the_callers(monkeypatch):
    for name in ("GRIDLAB_URL", "GRIDLAB_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def client(server):
    with gridlab.Client(server.url) as opened:
        yield opened


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    """Runs `gridlab` in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, **options):
        variables = {"GRIDLAB_URL": server.url, "COLUMNS": "100"}
        result = CliRunner(env=variables).invoke(
            command, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return invoke
