"""What any release stored opens whole in this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import schemathesis

import rlcore
from tests.app.calls import finish, ok
from tests.app.releases.record import LAB
from tests.server import Server

FOLDER = Path(__file__).parent


def assert_holds(found, noted, place):
    """An answer may gain fields and reword its notes, but must keep every figure."""
    if isinstance(noted, dict):
        if found.get("probabilities"):  # 0.1.0 wrongly showed the random policy as "always up".
            noted = noted | {"arrows": [row.replace("↑", "┼") for row in noted["arrows"]]}
        for name in noted.keys() - {"notes", "address"}:  # The server's address is not stored.
            assert_holds(found[name], noted[name], f"{place}.{name}")
    elif isinstance(noted, list):
        for number, pair in enumerate(zip(found, noted, strict=True)):
            assert_holds(*pair, f"{place}[{number}]")
    else:
        rel = 1e-9 if ".low" in place or ".high" in place else 1e-12  # scipy's quantiles vary.
        assert found == (pytest.approx(noted, rel=rel) if type(noted) is float else noted), place


def assert_counts_its_runs(summary):
    if summary is not None:
        assert summary["optimal_share"]["runs"] == summary["runs"]
        if summary["episodes_to_converge"]:
            assert summary["episodes_to_converge"]["runs"] == summary["converged_runs"]


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.sqlite")), ids=lambda file: file.stem)
def test_a_releases_database_gives_the_answers_that_it_gave_then(file, tmp_path):
    noted = json.loads(file.with_suffix(".json").read_bytes())
    server = Server(tmp_path, **LAB)
    server.data.mkdir()
    shutil.copy(file, server.data / "gridlab.sqlite")
    with server:
        finish(server.client(noted["token"]), noted["unfinished"])
        teacher = server.client(LAB["teacher_token"])
        schema = schemathesis.openapi.from_dict(ok(teacher.get(f"{server.url}/openapi.json")))
        lists = ["/layouts", "/sessions", "/jobs", "/assignments"]
        for path in [*noted["answers"], *lists]:
            response = teacher.get(path)
            assert_holds(ok(response), noted["answers"].get(path, {}), path)
            schema.find_operation_by_path("GET", response.url.path).validate_response(response)
        assert ok(teacher.get("/layouts/random-maze"))["family"]["kind"] == "maze"
        assert "dealer" in ok(teacher.get("/layouts/blackjack/coordinates"))["coordinates"]
        for job in ok(teacher.get("/jobs"))["items"]:
            for variant in ok(teacher.get(f"/jobs/{job['id']}"))["variants"]:
                assert_counts_its_runs(variant["summary"])


def test_this_release_has_a_database_with_every_kind_of_record():
    uri = f"{(FOLDER / f'{rlcore.__version__}.sqlite').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        for (table,) in tables:
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone()[0], table
        counts = database.execute("SELECT count(moments), count(checkpoint) FROM batches")
        assert all(counts.fetchone())
