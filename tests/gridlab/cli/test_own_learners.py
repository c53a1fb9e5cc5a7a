import json
import re

import pytest

from tests.server import Server

LEARNERS = '''
from rlcore.algorithms import Learner


class Constant(Learner):
    """Gives every action that it takes the same value."""

    level: float = 0.5
    """The value to give."""
    updates: int

    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = self.level
        self.updates += 2
'''


def test_a_users_learner_is_described_swept_and_read_without_its_file(run, tmp_path):
    (file := tmp_path / "learners.py").write_text(LEARNERS)
    with Server(tmp_path, processes=1, learners=file) as server:
        there = ("--url", server.url)
        described = run("algorithms", "constant", *there)
        assert re.search(r"level=0\.5\n +The value to give\.", described)
        train = ("train", "trap-4x3", "--algorithm", "constant", "--total-steps", 100, *there)
        assert "`level`" in run(*train, "--set", "level=high", status=1)
        run(*train, "--sweep", "level=1,2", "--metrics", "updates")

        server.stop()
        del server.settings["learners"]
        api = server.start().client()
        job = json.loads(run("job", "last", "--json", *there))["id"]
        for variant, level in enumerate([1, 2]):
            q = api.get(f"/jobs/{job}/q?variant={variant}").json()["q"]
            assert max(q[8]) == pytest.approx(level)  # The start.
        assert api.get(f"/jobs/{job}/curve").json()["updates"]["mean"][-1] == 200
