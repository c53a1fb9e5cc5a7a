"""A full disk, a damaged or read-only file, and a killed backup are named, and lose nothing."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from app.errors import StartError
from app.storage.database import FILE_NAME, Database
from app.storage.reserve import RESERVE_BYTES
from tests.app.calls import everything, new_layout, ok, refused, run_job, start_job
from tests.server import MAIN, WINDOWS, Server, environment, eventually

KILLED_AFTER_5_MB = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))
"""


def on_a_small_disk(folder, size):
    """A command prefix under which `folder` is a private file system of this size."""
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o size={size} tmpfs "$0" && exec "$@"'
    launcher = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder))
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"]).returncode:
        pytest.skip("this system cannot make a private file system")
    return launcher


def failed_start(server):
    """The one line with which a server refuses to start."""
    server.launch()
    try:
        assert server.process.wait(120) == 1
    finally:
        server.kill()
    assert "Traceback" not in server.log
    return server.log.splitlines()[-1]


def test_deleting_a_job_on_a_full_disk_frees_its_space(tmp_path):
    server = Server(tmp_path, processes=1)
    server.launcher = on_a_small_disk(server.data, "48m")
    with server:
        api, disk = server.client(), Path(f"/proc/{server.process.pid}/root{server.data}")
        eventually(lambda: shutil.disk_usage(disk).used > RESERVE_BYTES)
        spec = {"layout": "frozen-lake-8x8", "epsilon": 1, "episodes": 40_000}
        large, kept = run_job(api, **spec, runs=120), run_job(api, **spec, runs=2)
        before = everything(api, kept)
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))
        eventually(lambda: api.post("/layouts", json={"grid": ["SG"] * 99}).status_code == 507)
        size = (disk / FILE_NAME).stat().st_size

        ok(api.delete(large))
        assert (disk / FILE_NAME).stat().st_size < size / 2
        new_layout(api, grid=["SG"])
        assert everything(api, kept) == before
        ok(api.get(f"{server.url}/health"))


@pytest.mark.parametrize("size", ["8k", "256k"])
def test_a_start_on_a_full_disk_says_so(tmp_path, size):
    server = Server(tmp_path)
    server.launcher = on_a_small_disk(server.data, size)
    assert "disk is full" in failed_start(server)


def overwrite(file, place, data):
    with file.open("r+b") as opened:
        opened.seek(place)
        opened.write(data)


def test_a_read_only_database_is_named(tmp_path):
    Database(tmp_path).close()
    overwrite(tmp_path / FILE_NAME, 18, b"\3")  # Unlike permissions, this version binds root too.
    with pytest.raises(StartError, match="read-only"):
        Database(tmp_path)


def test_a_damaged_page_fails_the_health_check_and_a_restore_mends_it(tmp_path):
    backup = tmp_path / "monday.sqlite"
    with Server(tmp_path, processes=1) as server:
        api, file = server.client(), server.data / FILE_NAME
        job = run_job(api, layout="trap-4x3", runs=2)
        before = everything(api, job)
        assert server.command("backup", backup).returncode == 0
        assert "another gridlab server" in server.command("restore", backup).stderr
        server.stop()
        with closing(sqlite3.connect(file)) as database:
            [page] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'jobs'")
            [(size,)] = database.execute("PRAGMA page_size")
        overwrite(file, (page[0] - 1) * size, b"?" * size)

        server.start()
        assert "damaged" in refused(api.get(f"{server.url}/health"), 503)
        assert "backup" in refused(api.get(job), 503, "damaged")
        server.stop()
        assert "Traceback" not in server.log

        assert "malformed" in server.command("restore", file).stderr
        assert server.command("restore", backup).returncode == 0
        [old] = server.data.glob(f"replaced-*/{FILE_NAME}")
        assert b"?" * 4096 in old.read_bytes()
        server.start()
        assert everything(api, job) == before


@pytest.mark.skipif(WINDOWS, reason="Windows cannot limit the size of a file")
def test_a_killed_backup_leaves_nothing_under_its_name(tmp_path):
    Database(data := tmp_path / "data").close()
    with closing(sqlite3.connect(data / FILE_NAME)) as database:
        database.execute("CREATE TABLE bulk AS SELECT zeroblob(10000000)")
    command = [sys.executable, "-c", KILLED_AFTER_5_MB + MAIN, "backup", tmp_path / "monday.sqlite"]
    assert subprocess.run(command, env=environment(data=data)).returncode == -signal.SIGXFSZ
    assert list(tmp_path.glob("monday*"))
    assert not (tmp_path / "monday.sqlite").exists()


def test_a_cancelled_sweep_is_charged_for_what_it_stores(tmp_path):
    def used_bytes():
        with closing(sqlite3.connect(server.data / FILE_NAME)) as database:
            pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
            query = f"SELECT (page_count - freelist_count) * page_size FROM {pragmas}"
            return database.execute(query).fetchone()[0]

    with Server(tmp_path, processes=1) as server:
        api, before = server.client(), used_bytes()
        sweep = {"alpha": [number / 1001 for number in range(1, 1001)]}
        ok(
            api.post(
                start_job(api, layout="cliff-walking", episodes=10**5, sweep=sweep) + "/cancel"
            )
        )
        assert ok(api.get("/me"))["stored_bytes"] == pytest.approx(used_bytes() - before, rel=0.3)


def test_a_data_folder_may_have_any_name(tmp_path):
    """A path that starts with two slashes, like a Windows network path, names no host to SQLite."""
    folder = tmp_path / "my data #1 100% é"
    Database(folder if os.name == "nt" else Path(f"/{folder}")).close()
    assert (folder / FILE_NAME).exists()
