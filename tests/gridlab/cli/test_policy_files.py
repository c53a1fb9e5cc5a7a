"""Files for the layout `S.#` over `..G`: six states, of which 2 is a wall and 5 the goal."""

import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridlab
from gridlab.cli.policy_files import read_policy

ACTIONS = [3, 1, -1, 0, 3, -1]  # Right, down, none; up, right, none.
Q = np.array([[0, 1, 2, 3], [1, 8, 2, 3], [0] * 4, [4, 1, 2, 3], [-4, -3, -2, -1], [0] * 4]) / 8


def rows(q=Q, separator=",", labels=None):
    lines = [separator.join(map(str, row)) for row in q.tolist()]
    if labels is not None:
        lines = [f"{label}{separator}{line}" for label, line in zip(labels, lines, strict=True)]
    return "\n".join(lines) + "\n"


def saved(write, array):
    write(file := io.BytesIO(), array)
    return file.getvalue()


FILES = {
    "npy": saved(np.save, Q),
    "npy by cell, big-endian": saved(np.save, Q.reshape(2, 3, 4).astype(">f4")),
    "npy of actions": saved(np.save, np.reshape(ACTIONS, (2, 3))),
    "savetxt": saved(np.savetxt, Q),
    "json rows": json.dumps(Q.tolist()),
    "json of the server's": json.dumps({"variant": 0, "q": Q.tolist()}),
    "json by state": json.dumps({state: Q[state].tolist() for state in (4, 0, 3, 1)}),
    "json names": '["right", "down", null, "up", "right", null]',
    "json from PowerShell": json.dumps({"actions": ACTIONS}).encode("utf-16"),
    "csv": rows(),
    "csv without walls": rows(Q[[0, 1, 3, 4, 5]]),
    "csv with named columns and no walls": "up,down,left,right\n" + rows(Q[[0, 1, 3, 4, 5]]),
    "csv sorted both ways": "State,Right,Left,Down,Up\n" + rows(Q[::-1, ::-1], ",", range(6)[::-1]),
    "pandas": ",0,1,2,3\n" + rows(labels=range(6)),
    "pandas without its index": "0,1,2,3\n" + rows(),
    "write.csv": '"","V1","V2","V3","V4"\n' + rows(labels=[f'"{i}"' for i in range(1, 7)]),
    "write.table": '"V1" "V2" "V3" "V4"\n' + rows(Q, " ", range(1, 7)),
    "a spreadsheet": "\ufeffMy table;;;\r\n;;;\r\n" + rows(Q, ";").replace(".", ",") + ";;;\r\n",
    "one action a line": "3\n1\n-1\n0\n3\n-1\n",
    "states and actions": "state,action\n4,right\n0,right\n1,down\n3,up\n",
    "a map of actions": "Right,Down,\nUp,Right,\n",
    "arrows": "→ ↓ #\n↑ → G\n",
}
REFUSED = {
    "no rows": "",
    "line 2: '#div/0!'": rows().replace("1.0", "#DIV/0!"),
    "line 2: '1,000'": rows(Q, ";").replace("1.0", "1,000"),
    "line 2 has 3 cells": rows().replace("1.0,", ""),
    "name them up, down, left, right": "L,D,R,U\n" + rows(),
    "state 1 twice": "state,action\n1,up\n1,down\n",
    "--as probabilities": rows(np.full((6, 4), 0.25)),
    "line 1, column 4": "[1,",
    "exactly one": '{"table": []}',
    "a list of 4 numbers": "[[1, 2], [3]]",
    "holds objects": saved(np.save, np.array({})),
    "cut short": saved(np.save, Q)[:-9],
    "not text": saved(np.savez, Q),
    "each of the 6 states": rows(Q[:4]),
}


@pytest.fixture(scope="module")
def layout(client):
    return client.add_layout(["S.#", "..G"])


def written(content):
    Path("policy").write_bytes(content.encode() if isinstance(content, str) else content)
    return "policy"


@pytest.mark.parametrize("kind", FILES)
def test_a_file_as_a_tool_writes_it_gives_its_policy(run, layout, kind):
    report = json.loads(run("evaluate", layout.id, written(FILES[kind]), "--json"))
    assert report["actions"] == ACTIONS


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(run, layout, cause):
    assert cause in run("evaluate", layout.id, written(REFUSED[cause]), status=1)


def test_probabilities_are_read_as_such_when_told(run):
    file = written(rows(np.full((16, 4), 0.25)))
    assert "-69.055" in run("evaluate", "bootcamp-4x4", file, "--as", "probabilities")


PIECES = [*'01,;.\t\n\n "[]{}:→#', "state", "action", "up", "1e999", "nan", '"q"', '"0"', "0,1,2,3"]


@given(text=st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_one_form_of_policy_or_an_error(layout, tmp_path_factory, text):
    file = tmp_path_factory.getbasetemp() / "any-text"
    file.write_bytes(text.encode())
    with suppress(gridlab.Error):
        assert read_policy(file, layout, None).keys() <= {"q", "actions", "probabilities"}
