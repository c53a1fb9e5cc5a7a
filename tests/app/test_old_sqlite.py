"""The server uses nothing that SQLite 3.34, as in Debian 11, lacks."""

import re
import sqlite3

import pytest

from app.errors import StartError
from app.storage.database import Database
from tests.server import ROOT

# What later versions added, as SQL and as SQLAlchemy. By itself, SQLAlchemy asks for the version.
NEWER = re.compile(
    r"\b(RETURNING|DROP COLUMN|MATERIALIZED|STRICT|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM)\b|->>"
    r"|\.returning\(|\.return_defaults\(|op\.drop_column\(|\bfull=True|sqlite_strict"
    r"|func\.(unixepoch|format|concat|string_agg|octet_length|unhex|timediff|jsonb"
    r"|ceil|floor|ln|log|exp|pow|sqrt|sign)"
)


def test_no_source_file_has_newer_sql():
    files = [file for folder in ("app", "migrations") for file in (ROOT / folder).rglob("*.py")]
    found = {file: match[0] for file in files if (match := NEWER.search(file.read_text("utf-8")))}
    assert files
    assert not found


def test_an_older_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StartError, match=r"needs SQLite 3\.34"):
        Database(tmp_path)
