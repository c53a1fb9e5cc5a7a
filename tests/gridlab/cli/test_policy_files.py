"""The command and the client send policies to the server, which reads them."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np


def test_a_files_other_fields_are_ignored_and_the_options_apply(run, client):
    Path("agent.json").write_text(json.dumps({"q": {"0": [0, 0, 0, 1]}, "alpha": 0.1}))
    layout = client.add_layout(["SG"]).id
    report = json.loads(run("evaluate", layout, "agent.json", "--gamma", "0.5", "--json"))
    assert (report["actions"], report["gamma"]) == ([3, -1], 0.5)


def test_probabilities_are_read_as_such_when_told(run):
    np.savetxt("shares.txt", np.full((16, 4), 0.25))
    assert "--as probabilities" in run("evaluate", "bootcamp-4x4", "shares.txt", status=1)
    assert "-69.055" in run("evaluate", "bootcamp-4x4", "shares.txt", "--as", "probabilities")


def test_the_client_takes_a_dict_by_cell_with_minus_infinity(client):
    q = defaultdict(lambda: np.array([-np.inf, -np.inf, -2, -1]))
    q[0, 0][2], q[0, 1][2] = -np.inf, -3
    assert client.evaluate(client.add_layout(["S.G"]), q=q).evaluation.optimal
