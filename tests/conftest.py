"""Servers that the tests of one file share. No file finds anything that another file has left."""

import gc
import os
import random
import signal
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.app.calls import ok
from tests.server import Server
from tests.template import Template

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl+C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# What refers to a record comes before it.
COLLECTIONS = ["assignments", "jobs", "sessions", "vector-sessions", "layouts"]

# These run first, in this order, so that no process is left alone with a long file at the end.
SLOW = ["rlcore/learning/", "web/", "test_docs.py", "app/", "examples/"]


@pytest.fixture(scope="session", autouse=True)
def _same_examples_in_any_order():
    """Hypothesis would draw constants from whichever modules the earlier tests have imported."""
    with pytest.MonkeyPatch.context() as patch:  # It has no setting for this.
        patch.setattr(providers, "_get_local_constants", providers.Constants)
        yield


@pytest.fixture(autouse=True)
def _same_default_seeds(monkeypatch):
    """In the test's own process, jobs without a seed get the same seeds each time."""
    seeds = SimpleNamespace(randbelow=random.Random(0).randrange)
    monkeypatch.setattr("rlcore.learning.variants.secrets", seeds)


@pytest.fixture(scope="session", autouse=True)
def _forked_servers():
    """Only Linux can safely fork a process that has loaded numpy."""
    with closing(Template()) as template:
        Server.template = template if sys.platform == "linux" else None
        yield


@pytest.fixture(scope="session")
def reused_server(tmp_path_factory):
    """It starts as a user's does, and keeps its worker process warm. Tests ask for `server`."""
    server = Server(tmp_path_factory.mktemp("alone"), processes=1)
    server.template = None
    with server:
        yield server


@pytest.fixture(scope="module")
def server(reused_server):
    """A server with no sign-in, which holds only the built-in layouts when a file begins."""
    yield reused_server
    api = reused_server.client()
    for collection in COLLECTIONS:
        query = {"owner": "teacher"} if collection == "layouts" else {}
        while items := ok(api.get(f"/{collection}", params=query))["items"]:
            for item in items:
                ok(api.delete(f"/{collection}/{item['id']}"))


@pytest.fixture(scope="module")
def api(server):
    return server.client()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A new server that needs tokens. `lab.join(name)` gives a student's."""
    given = {"lab": True, "teacher_token": "the-teachers-token", "join_code": "ROOM-101"}
    with Server(tmp_path_factory.mktemp("lab"), processes=1, **given) as running:
        yield running


@pytest.fixture(scope="module")
def teacher(lab):
    return lab.client(lab.settings["teacher_token"])


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{each}") for each in SLOW])


def pytest_collection_finish():
    """numba makes many objects, and collecting garbage would take a third of its time."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test may be skipped where a browser or a language is missing, but never in CI."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
