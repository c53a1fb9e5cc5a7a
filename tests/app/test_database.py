import sqlite3
import time
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from app.errors import StartError
from app.storage.database import FILE_NAME, Database, reader
from app.storage.schema import metadata
from tests.app.calls import (
    ENDLESS,
    everything,
    new_layout,
    new_session,
    ok,
    play,
    refused,
    run_job,
    start_job,
)
from tests.server import Server, eventually


def test_the_migrations_make_the_tables_that_the_code_reads(tmp_path):
    with closing(Database(tmp_path)) as database, reader(database.path).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path):
    Database(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(StartError, match="newer gridlab"):
        Database(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database, though long enough to look for a header")
    with pytest.raises(StartError, match="restore it from a backup"):
        Database(tmp_path)


def test_a_second_server_on_one_folder_is_refused(server):
    second = server.command("serve", "--port", 0)
    assert (second.returncode, "another gridlab server" in second.stderr) == (1, True)


def test_everything_is_still_there_after_a_stop_and_after_a_crash(tmp_path):
    with Server(tmp_path, processes=1) as server:
        api = server.client()
        layout = new_layout(api, grid=["S.G"], slip=0.0)
        job, session = run_job(api, layout=layout, runs=2), new_session(api, layout)
        stored = everything(api, job), ok(api.get(f"/layouts/{layout}"))
        assert api.get(f"{job}/policy.png").is_success
        play(api, session, "right", "right")
        play(api, session, "right")
        assert server.stop() == 0
        assert "Traceback" not in server.log

        server.start()
        refused(api.post(f"{session}/step", json={"action": "right"}), 409, "reset_required")
        play(api, session, "left", "right", "right")
        # A crash may lose the last second of episodes, and no more. Each new layout waits for the
        # writes before it, so a slow disk does not count against that second.
        new_layout(api, grid=["SG"])
        time.sleep(1)
        new_layout(api, grid=["SG"])
        server.kill()

        server.start()
        assert ok(api.get(f"{session}/episodes"))["lengths"] == [2, 3]
        assert (everything(api, job), ok(api.get(f"/layouts/{layout}"))) == stored


def test_a_backup_taken_under_load_restores_whole(tmp_path):
    sweep = {"layout": "frozen-lake-8x8", "episodes": 40_000, "runs": 12, "seed": 1}
    with Server(tmp_path / "first", processes=1) as first:
        api = first.client()
        load, job = start_job(api, **ENDLESS), start_job(api, **sweep)
        eventually(lambda: ok(api.get(load))["steps"] and ok(api.get(job))["steps"])
        restored = Server(tmp_path / "second", processes=1)
        restored.data.mkdir(parents=True)
        assert first.command("backup", restored.data / FILE_NAME).returncode == 0
        assert ok(api.post(f"{load}/cancel"))["progress"] < 1
        assert "exists" in first.command("backup", restored.data / FILE_NAME).stderr
        with restored:
            copy = restored.client()
            assert ok(copy.post(f"{load}/cancel"))["steps"] > 0
            assert everything(copy, job) == everything(api, job)
