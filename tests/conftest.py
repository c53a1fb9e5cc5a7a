"""Servers that many tests share. A test that stops a server, or sets a limit, starts its own."""

import os

import pytest
from hypothesis import settings

from tests.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server on loopback, with no sign-in."""
    with Server(tmp_path_factory.mktemp("alone"), processes=1) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    return server.client()


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A server that needs tokens. `lab.join(name)` gives a student's."""
    given = {"lab": True, "teacher_token": "the-teachers-token", "join_code": "ROOM-101"}
    with Server(tmp_path_factory.mktemp("lab"), processes=1, **given) as running:
        yield running


@pytest.fixture(scope="session")
def teacher(lab):
    return lab.client(lab.settings["teacher_token"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test may be skipped where a browser or a language is missing, but never in CI."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
