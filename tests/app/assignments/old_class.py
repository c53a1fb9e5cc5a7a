"""A lab whose database holds what gridlab 0.2.0 stored for an assignment with too low a floor."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np

from app.storage.blobs import pack
from tests.app.releases.record import LAB
from tests.server import ROOT, Server

RELEASES = ROOT / "tests/app/releases"
WORLD = {"grid": ["S..#G", ".#.#.", ".#..."], "bump_reward": -1}
OLD_FLOOR_GAP = 0.457007 + 10.772725  # The optimum, less the value of acting at random.


def old_class(folder, gap):
    """A server that is not started, and the token of a student whose one policy had this gap."""
    server = Server(folder, **LAB)
    server.data.mkdir()
    file = shutil.copy(RELEASES / "0.2.0.sqlite", server.data / "gridlab.sqlite")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(
            "INSERT INTO layouts (id, owner, created_at, bytes, height, width, n_states, n_actions,"
            " n_outcomes, fields) VALUES ('maze', 'teacher', 0, 0, 3, 5, 15, 4, 44, ?)",
            [json.dumps(WORLD)],
        )
        database.execute("UPDATE assignments SET layout = 'maze', floor_gap = ?", [OLD_FLOOR_GAP])
        database.execute("UPDATE sessions SET layout = 'maze', max_steps = 0 WHERE assignment > ''")
        submission = [1 - gap / OLD_FLOOR_GAP, pack(np.zeros(15, np.int32))]
        database.execute("UPDATE submissions SET score = ?, data = ?", submission)
        own_terms = json.dumps({"attempts": 2, "step_budget": 200_000})
        database.execute("UPDATE enrolments SET own_terms = ?", [own_terms])
        database.execute("UPDATE jobs SET status = 'cancelled' WHERE status = 'running'")
    return server, json.loads((RELEASES / "0.2.0.json").read_bytes())["token"]
