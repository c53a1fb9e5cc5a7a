"""Files for the layout `S.#` over `..G`: six states, of which 2 is a wall and 5 the goal."""

import io
import json
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from rlcore.exact.evaluation.report import evaluate
from rlcore.policy_files.reader import read_policy
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

ACTIONS = [3, 1, -1, 0, 3, -1]  # Right, down, none; up, right, none.
Q = np.array([[0, 1, 2, 3], [1, 8, 2, 3], [0] * 4, [4, 1, 2, 3], [-4, -3, -2, -1], [0] * 4]) / 8
NAMES = ["up", "down", "left", "right"]
MET = [4, 0, 3, 1]
CELLS = {state: f"{state // 3},{state % 3}" for state in MET}
PAIRS = [(state, action) for state in MET for action in range(4)]
WORLD = compile_layout(Layout(grid=["S.#", "..G"]))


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
    "npz": saved(np.savez, Q),
    "npz with other arrays": saved(lambda file, q: np.savez_compressed(file, Q=q, steps=[1]), Q),
    "numpy's print": str(Q),
    "numpy's print by cell": str(Q.reshape(2, 3, 4)),
    "numpy's repr": repr(Q.astype(np.float32)),
    "numpy's print of actions": str(np.array(ACTIONS)),
    "numpy's print of names": str(np.array(NAMES)[ACTIONS].reshape(2, 3)),
    "a printed tensor": f"tensor({Q.tolist()}, device='cuda:0', grad_fn=<CopySlices>)",
    "a printed list of numpy's numbers": str(list(np.array(ACTIONS))),
    "a printed list of names": str(["right", "down", None, "up", "right", None]),
    "a printed tuple": str(tuple(ACTIONS)),
    "a printed defaultdict": str(defaultdict(lambda: 0, {divmod(s, 3): Q[s] for s in MET})),
    "a printed dict of pairs": str(defaultdict(float, {(s, NAMES[a]): Q[s, a] for s, a in PAIRS})),
    "a printed dict of dicts": str({s: dict(zip(NAMES, Q[s], strict=True)) for s in MET}),
    "rows printed in a loop": "".join(f"{row}\n" for row in Q),
    "cells and rows printed in a loop": "".join(f"{divmod(s, 3)}: {Q[s]}\n" for s in MET),
    "pandas' print": "    up  down  left  right\n" + rows(Q, "  ", range(6)),
    "a printed series": rows(np.c_[ACTIONS], "   ", range(6)) + "dtype: int64\n",
    "savetxt": saved(np.savetxt, Q),
    "pandas' stack": ",,0\n" + "".join(f"{s},{a},{q}\n" for (s, a), q in np.ndenumerate(Q)),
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
    "typed arrows": ">v#\n^>G\n",
    "a title, and empty rows": "Mine,\n,\nstate,action\n4,right\n0,right\n1,down\n3,up\n,\n",
    "an empty row for the wall": rows().replace("0.0,0.0,0.0,0.0", ",,,"),
    "savetxt with states": saved(np.savetxt, np.column_stack([MET, Q[MET]])),
    "one line": "3 1 0 0 3 0",
    "numbered columns in another order": "q3,q2,q1,q0\n" + rows(Q[:, ::-1]),
    "pandas from a dict": ",0,1,2,3\n" + rows(Q[MET], labels=MET),
    "pandas by cell": ",,up,down,left,right\n" + rows(Q[MET], labels=map(CELLS.get, MET)),
    "cells in one column": "state;0;1;2;3\n" + rows(Q[MET], ";", [divmod(s, 3) for s in MET]),
    "long form by cell": "Row,Col,Action,Q value\n"
    + "".join(f"{CELLS[s]},{NAMES[a]},{Q[s, a]}\n" for s, a in PAIRS),
    "json by numpy's cell": json.dumps(
        {f"(np.int64({s // 3}), np.int64({s % 3}))": Q[s].tolist() for s in MET}
    ),
    "json by state and action": json.dumps({str((s, a)): Q[s, a] for s, a in PAIRS}),
    "json by cell and action": json.dumps(
        {str((divmod(s, 3), NAMES[a])): Q[s, a] for s, a in PAIRS}
    ),
    "json of actions by cell": json.dumps({CELLS[s]: NAMES[ACTIONS[s]] for s in MET}),
    "json by column, from pandas": json.dumps({a: dict(enumerate(Q[:, a])) for a in range(4)}),
    "json records": json.dumps([{"state": s, "action": a, "value": Q[s, a]} for s, a in PAIRS]),
    "json with minus infinity": json.dumps(np.where(Q == 0, -np.inf, Q).tolist()),
    "json of a grid of rows": json.dumps({"q": Q.reshape(2, 3, 4).tolist()}),
}
REFUSED = {
    "no rows": "",
    "line 2: '#DIV/0!'": rows().replace("1.0", "#DIV/0!"),
    "line 2: '1,000'": rows(Q, ";").replace("1.0", "1,000"),
    "line 2 has 3 cells": rows().replace("1.0,", ""),
    "name them up, down, left, right": "L,D,R,U\n" + rows(),
    "state 1 twice": "state,action\n1,up\n1,down\n",
    "--as probabilities": rows(np.full((6, 4), 0.25)),
    "line 1 column 3": "[1,",
    "exactly one": '{"table": []}',
    "a list of 4 numbers": "[[1, 2], [3]]",
    "holds objects": saved(np.save, np.array({})),
    "cut short": saved(np.save, Q)[:-9],
    "not text": b"\0\1\2",
    "holds the arrays a, b": saved(lambda file, q: np.savez(file, a=q, b=q), Q),
    "damaged or cut short": saved(np.savez, Q)[:-9],
    "printed with `...`": str(np.zeros((600, 4))),
    "in place of some of its values": "  0 1 2 3\n0 1 2 3 4\n.. .. .. .. ..\n5 1 2 3 4\n",
    "a state twice": f"0 {Q[0]}\n0 {Q[1]}\n",
    "or its brackets": f"Q = {Q}",
    "could be pandas' header": "0,1,2,3\n" + rows(Q[[0, 1, 3, 4, 5]]),
    "before its JSON": "// saved today\n" + json.dumps(Q.tolist()),
    "could be cells": json.dumps({"(0, 0)": 3, "(0, 1)": 1, "(1, 0)": 0, "(1, 1)": 3}),
    "is no state's": json.dumps({"(2, 1)": [0, 0, 0, 1]}),
    "where the origin is": "x,y,up,down,left,right\n0,0,1,2,3,4\n",
    "state 0 with action 3 twice": "state,action,q\n0,right,1\n0,right,2\n",
    "lists action 'north'": json.dumps({"0": {"north": 1}}),
    "not finite": json.dumps([[-np.inf] * 4] * 6),
    "null or not finite": json.dumps(np.where(Q == 1, np.nan, Q).tolist()),
    "limit for this layout": rows() * 2000,
    "each of the 6 states": rows(Q[:4]),
}


def read(content, world=WORLD, stated="auto"):
    return read_policy(content.encode() if isinstance(content, str) else content, world, stated)


@pytest.mark.parametrize("kind", FILES)
def test_a_file_as_a_tool_writes_it_gives_its_policy(kind):
    assert evaluate(WORLD, read(FILES[kind]).spec).actions.tolist() == ACTIONS


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(Refusal) as refusal:
        evaluate(WORLD, read(REFUSED[cause]).spec)
    assert cause in refusal.value.detail


def test_states_that_a_keyed_table_never_met_are_zeros_with_a_note():
    spec, [note] = read(json.dumps({"0": [-1, -2, -3, -4], "4": [1, 2, 3, 4]}))
    assert spec.q[[1, 3]].tolist() == [[0] * 4] * 2
    assert "leaves out 2 of the states" in note


def test_a_table_of_only_the_possible_moves_never_chooses_a_blocked_one():
    moves = {0: {"right": -1, "down": -2}, 1: {"down": -1, "left": -2}, 3: {"up": -1, "right": -2}}
    moves[4] = {"right": -1, "up": -2, "left": -2}
    assert evaluate(WORLD, read(json.dumps(moves)).spec).actions.tolist() == ACTIONS


def test_a_cell_with_several_arrows_takes_each_equally_often():
    for text in ("┌↓#\n→→G\n", "↓→ ↓ #\n → → G\n"):
        assert read(text).spec.probabilities[:2].tolist() == [[0, 0.5, 0, 0.5], [0, 1, 0, 0]]


@pytest.mark.parametrize(
    "content",
    [
        "state,arriba,abajo,izquierda,derecha\n" + rows(Q[MET], labels=MET),
        "N,S,W,E\n" + rows(),
        json.dumps({state: dict(zip("NSWE", Q[state], strict=True)) for state in MET}),
    ],
)
def test_actions_with_other_names_are_read_by_position_only_if_that_is_stated(content):
    with pytest.raises(Refusal, match="q_by_position"):
        read(content, stated="q")
    assert read(content, stated="q_by_position").spec.q[MET].tolist() == Q[MET].tolist()


def test_a_table_may_have_an_axis_for_each_feature_of_the_state():
    world = compile_layout(Layout(table=[[[[1, 0, 0, False]]] * 2] * 12))
    q, actions = np.arange(24).reshape(12, 2), [0] * 5 + [1] * 7
    for content in (saved(np.save, q.reshape(2, 3, 2, 2)), str(q.reshape(3, 4, 2))):
        spec, [note] = read(content, world)
        assert (spec.q.tolist(), "row-major" in note) == (q.tolist(), True)
    assert read(saved(np.save, np.reshape(actions, (2, 2, 3))), world).spec.actions == actions


def test_a_grid_does_not_take_a_table_whose_axes_are_swapped():
    with pytest.raises(ValueError, match=r"needs \(2, 3, 4\)"):
        evaluate(WORLD, read(saved(np.save, Q.reshape(3, 2, 4))).spec)


def test_states_may_go_by_the_names_that_the_layout_gives_them():
    table = [[[[1, 1, 0, False]], [[1, 0, 0, False]]]] * 2
    names = {"state_names": ["Low", "High"], "action_names": ["search", "wait"]}
    world = compile_layout(Layout(table=table, start=[1, 0], **names))
    assert read("state,wait,search\nhigh,1,2\nlow,3,4\n", world).spec.q.tolist() == [[4, 3], [2, 1]]
    assert read('{"High": "wait", "Low": "search"}', world, None).spec.actions == ["search", "wait"]


def test_a_request_keeps_its_options_and_a_file_does_not():
    body = json.dumps({"q": Q.tolist(), "gamma": 0.5})
    assert (read(body, stated=None).spec.gamma, read(body).spec.gamma) == (0.5, None)
    for misspelt in ("gama", "samples"):
        with pytest.raises(ValidationError, match=misspelt):
            read(body.replace("gamma", misspelt), stated=None)


PIECES = [
    *'01,;.\t\n\n "[]{}():→#',
    "array(",
    "'up'",
    "state",
    "action",
    "up",
    "1e999",
    "nan",
    '"q"',
    '"0"',
    "0,1,2,3",
    "row,col,",
]


@given(text=st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_policy_or_a_refusal(text):
    with suppress(Refusal, ValidationError):
        assert len(evaluate(WORLD, read(text).spec).actions) == 6
