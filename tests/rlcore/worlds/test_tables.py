"""Tables in each form: nested lists, `P` and `R`, columns, and a CSV file of transitions."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from rlcore.exact.evaluation.grading import grade_random
from rlcore.exact.mdp import dense_mdp, sparse_mdp
from rlcore.exact.solver.optimum import solve
from rlcore.refusal import Refusal
from rlcore.view import to_json
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.maps import MapOptions, read_map
from rlcore.worlds.tables.long_json import parse_layout_json

FILES = Path(__file__).parent / "map_files"
FOREST_P = [[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3]
FOREST_R = [[0, 0], [0, 1], [4, 2]]
FOREST_VALUES = [26.244, 29.484, 33.484]
HEADER = "state,action,next_state,probability,reward\n"
COMMUTE = HEADER + "home,bus,work,0.75,-1.5\nhome,bus,home,0.25,-1\nhome,walk,work,1,-3\n"
COLUMNS = {"state": [0], "action": [0], "probability": [1], "next_state": [1], "reward": [2]}


def values(layout):
    return solve(compile_layout(layout), layout.gamma).values


def read(text, **options):
    return read_map(text.encode(), MapOptions(**options), None, 10_000)


def refusal(text, **options):
    with pytest.raises(Refusal) as caught:
        read(text if isinstance(text, str) else json.dumps(text), **options)
    return caught.value.detail


@pytest.mark.parametrize("file", sorted(FILES.glob("table-*")), ids=lambda file: file.name)
def test_each_sample_table_is_worth_two(file):
    assert values(read(file.read_text()))[0] == pytest.approx(2)


def test_a_short_row_has_fewer_actions():
    table = compile_layout(read((FILES / "table-fewer-actions.json").read_text())).table
    assert table.available.tolist() == [[True, True], [True, False]]


def test_entering_a_state_without_actions_ends_the_episode():
    table = compile_layout(Layout(table=[[], {"1": [(1, 0, 5, False)]}, None])).table
    assert table.available.tolist() == [[True, True], [False, True], [True, True]]
    assert (table.next_state.tolist(), table.reward.tolist()) == ([0, 0, 0, 2, 2], [0, 0, 5, 0, 0])
    assert table.terminated.all()
    assert (table.acts.tolist(), table.starts.tolist()) == ([False, True, False], [1])


@pytest.mark.parametrize("action_first", [True, False])
@pytest.mark.parametrize("full_rewards", [True, False])
@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist])
def test_the_forest_has_its_published_values_in_either_order(action_first, full_rewards, convert):
    order = (0, 1, 2) if action_first else (1, 0, 2)
    chances, rewards = np.array(FOREST_P).transpose(order), np.array(FOREST_R)
    if full_rewards:
        rewards = np.repeat(rewards.T[:, :, None], 3, axis=2).transpose(order)
    layout = Layout(P=convert(chances), R=convert(rewards), gamma=0.9)
    assert values(layout) == pytest.approx(FOREST_VALUES)
    assert compile_layout(layout).table.start_probability == pytest.approx([1 / 3] * 3)


def test_action_first_decides_when_the_shape_cannot():
    fields = {"P": [[[1, 0], [1, 0]], [[0, 1], [0, 1]]], "R": [[0, 0], [1, 1]], "gamma": 0.5}
    assert "give `action_first`" in refusal(fields)
    assert values(Layout(**fields, action_first=False)) == pytest.approx([0, 2])
    assert values(Layout(**fields, action_first=True)) == pytest.approx([1, 2])


def test_an_absorbing_state_ends_the_episode_where_the_form_cannot_say_so():
    table = compile_layout(read((FILES / "table-matrices.json").read_text())).table
    assert (table.terminated.tolist(), table.acts.tolist()) == ([True, True], [True, False])


@given(st.integers(0, 10**6), st.sampled_from([None, -np.inf]))
@settings(derandomize=True, deadline=None, max_examples=20)
def test_masking_an_action_gives_the_same_optimum_as_making_it_ruinous(seed, mark):
    rng = np.random.default_rng(seed)
    chances, rewards = rng.dirichlet(np.full(6, 0.3), (6, 3)), rng.normal(size=(6, 3))
    masked = rng.random((6, 3)) < 0.5
    masked[np.arange(6), rng.integers(3, size=6)] = False
    with_mask = Layout(P=chances, R=np.where(masked, mark, rewards).tolist())
    assert (compile_layout(with_mask).table.available == ~masked).all()
    ruinous = Layout(P=chances, R=np.where(masked, -1e6, rewards))
    assert values(with_mask) == pytest.approx(values(ruinous), abs=1e-6)


@pytest.mark.parametrize("id", ["trap-4x3", "berkeley-bridge", "gambler", "maximization-bias"])
def test_both_outputs_read_back_with_the_same_values(id):
    world, expected = compile_layout(catalogue()[id]), values(catalogue()[id])
    states = world.table.states
    for view, kept in [(sparse_mdp(world), states), (dense_mdp(world, 10**7), range(len(states)))]:
        found = values(read(to_json(view).decode()))
        assert found[kept] == pytest.approx(expected[states], abs=1e-7)


@pytest.mark.parametrize("id", ["trap-4x3", "frozen-lake", "berkeley-bridge", "gambler"])
def test_both_outputs_read_back_with_the_same_episodes(id):
    def episodes(layout):
        grade = grade_random(compile_layout(layout), layout.gamma, layout.step_cap)[0]
        return layout.step_cap, grade["success_rate"], grade["expected_length"]

    world = compile_layout(catalogue()[id])
    for view in (sparse_mdp(world), dense_mdp(world, 10**7)):
        assert episodes(read(to_json(view).decode())) == pytest.approx(episodes(world.layout))


def test_the_dense_form_has_null_for_an_unavailable_action():
    world = compile_layout(read((FILES / "table-fewer-actions.json").read_text()))
    mdp = json.loads(to_json(dense_mdp(world, 100)))
    assert (mdp["R"], mdp["P"][1][1]) == ([[1, 2], [0, None]], [0, 0])
    assert values(Layout(**mdp)) == pytest.approx([2, 0])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"P": FOREST_P}, "`P` needs `R`"),
        ({"R": FOREST_R}, "not a map or a table"),
        ({"P": FOREST_P, "R": FOREST_R, "table": [[]]}, "either `table` or `P`"),
        (
            {"P": FOREST_P, "R": [[0, 0, 4], [0, 1, 2]]},
            "`R` has the shape (2, 3); it must be (3, 2)",
        ),
        (
            {"P": FOREST_P, "R": FOREST_R, "action_first": False},
            "must be (states, actions, states)",
        ),
        ({"P": [[1]], "R": [1]}, "`P` has the shape (1, 1)"),
        ({"P": [[[1, 0]], [[1]]], "R": [1, 1]}, "`P[1][0]` must be a list of 2 entries"),
        ({"P": [[["1"]]], "R": [1]}, "'1' is not a number"),
        ({"P": [[[1, 0]], [[0.5, 0.4]]], "R": [1, 1]}, "state 1, action 0: its probabilities sum"),
        ({"P": [[[2, -1]], [[0, 1]]], "R": [1, 1]}, "state 0, action 0, next state 0: the probab"),
        ({"P": [[[1]]], "R": [[None]]}, "no transitions"),
        (
            {"transitions": COLUMNS | {"reward": [1, 2]}},
            "`reward` has 2 entries, and `state` has 1",
        ),
        ({"transitions": COLUMNS | {"action": [0.5]}}, "row 0 of `transitions`"),
        ({"transitions": COLUMNS | {"reward": [None]}}, "`reward` is null"),
        ({"transitions": COLUMNS | {"done": [True]}}, "unknown column 'done'"),
        ({"transitions": COLUMNS, "start": [1]}, "the next state 1 is not 0 to 0"),
        ({"transitions": COLUMNS | {"state": [10**7], "action": [999]}}, "the limit is 20,000,000"),
        ({"transitions": COLUMNS, "state_names": ["a", "a"]}, "2 different names"),
        ({"transitions": COLUMNS, "cells": [[0, 0], [0, 0]]}, "states 0 and 1 both have the cell"),
        ({"transitions": COLUMNS, "cells": [[0, 0]]}, "for each of the 2 states"),
        ({"table": [[], []]}, "no actions"),
        ({"table": [{"left": []}]}, "state 0 has the action 'left'"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(fields, words):
    assert words in refusal(fields)


def test_a_table_with_cells_can_be_drawn():
    layout = Layout(transitions=COLUMNS, cells=[(2, 1), None])
    assert layout.shape == (3, 2)
    assert [compile_layout(layout).cell(state) for state in (0, 1)] == [(2, 1), None]


@pytest.mark.parametrize(
    "text",
    [
        COMMUTE,
        "\ufeff" + COMMUTE.replace("\n", "\r\n") + ",,,,\r\n\r\n",
        COMMUTE.replace(",", ";").replace(".", ","),
        COMMUTE.replace(",", "\t").replace("-", "−"),
        COMMUTE.replace(",", "  "),
        COMMUTE.replace(",", " , ").replace("0.75", "3/4").replace("0.25", "25%"),
        COMMUTE.replace("0.75", '"0,75"').replace("0.25", '"0,25"').replace("-1.5", '"-1,5"'),
        "My commute\n\n" + COMMUTE.replace(HEADER, "s,a,s',p,r\n"),
        COMMUTE.replace(HEADER, "From State,Action,To State,Prob.,Reward\n"),
        ",r,p,to,a,from\n0,-1.5,.75,work,bus,home\n1,-3,1,work,walk,home\n2,-1,.25,home,bus,home",
    ],
)
def test_each_way_of_saving_a_csv_gives_the_same_table(text):
    layout = read(text, gamma=1)
    assert (layout.state_names, layout.action_names) == (["home", "work"], ["bus", "walk"])
    assert values(layout) == pytest.approx([-1.375 / 0.75, 0])
    assert "end the episode: work." in layout.description


def test_a_csv_keeps_its_own_numbers_where_they_can_number_states():
    kept = read(HEADER + "3.0,1,1,1,0\n")
    assert (kept.n_states, kept.actions, kept.state_names) == (4, ["0", "1"], None)
    named = read(HEADER + "10,0,-2,1,0\n9,0,10,1,0\n", start="10", goal="-2")
    assert (named.state_names, named.goals) == (["-2", "9", "10"], [0])
    assert named.start.tolist() == [0, 0, 1]
    assert "numbered from 0" in named.description


def test_a_table_that_numpy_saved_keeps_its_numbers(tmp_path):
    np.savetxt(tmp_path / "table", [[1, 0, 0, 1, 2]], header="state action next_state p reward")
    layout = read((tmp_path / "table").read_text())
    assert (layout.state_names, values(layout).tolist()) == (None, [0, 2])


def test_both_unicode_spellings_of_a_name_are_one_state():
    assert read(HEADER + "caf\u00e9,stay,cafe\u0301,1,1\n").state_names == ["café"]


def test_columns_with_unusual_names_can_be_named():
    text = "before,choice,after,weight,profit,note\n0,0,1,1,2,fine\n"
    assert "`columns=state:NAME,action:NAME," in refusal(text)
    names = "state:before,action:choice,next_state:after,probability:weight,reward:Profit"
    layout = read(text, columns=names)
    assert values(layout)[0] == 2
    assert "not used: note." in layout.description


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            COMMUTE.replace("0.75", "0.7"),
            "state 'home', action 'bus': its probabilities sum to 0.95",
        ),
        (COMMUTE + "\nwork,bus,home,high,1\n", "row 6: `probability` is 'high'"),
        (COMMUTE + "work,bus,home,1,\n", "row 5: `reward` is empty"),
        (COMMUTE + "work,bus,home,1,nan\n", "row 5: the reward nan"),
        (COMMUTE + 'work,bus,home,1,"1,000"\n', "no separator of thousands"),
        (COMMUTE + "work,bus,home,1,0,5\n", "row 5 has 6 cells, and the header has 5"),
        (COMMUTE + "work,bus,,1,0\n", "row 5: `next_state` is empty"),
        (COMMUTE + "work,bus,Home,1,0\n", "only in upper and lower case"),
        (HEADER + "0,0,1,1,0\nNaN,0,1,1,0\n", "row 3: `state` is 'NaN'"),
        (HEADER, "no rows"),
        ("state,from,action,to,p,r\n0,0,0,1,1,0\n", "could both be `state`"),
        ("state,action,next_state,probability,cost\n0,0,1,1,2\n", "`columns=reward:NAME`"),
    ],
)
def test_a_bad_csv_is_refused_with_its_row_or_its_state_and_action(text, words):
    assert words in refusal(text)


@pytest.fixture(scope="module")
def long_texts():
    """One table of 60,000 outcomes in every form. Each is long enough to be read in pieces."""
    rng = np.random.default_rng(0)
    chances, rewards = rng.dirichlet(np.ones(100), (100, 6)), rng.normal(size=(100, 6, 100))
    state, action, to = (column.ravel().tolist() for column in np.indices(chances.shape))
    p, r = chances.ravel().tolist(), rewards.ravel().tolist()
    outcomes = np.stack([chances, np.indices(chances.shape)[2], rewards, 0 * rewards], -1).tolist()
    documents = {
        "table": {"name": 'a "table": [', "table": outcomes},
        "keyed": {"table": dict(reversed(list(enumerate(outcomes))))},
        "P": {"P": chances.swapaxes(0, 1).tolist(), "R": rewards.swapaxes(0, 1).tolist()},
        "columns": {"transitions": dict(zip(COLUMNS, (state, action, p, to, r), strict=True))},
    }
    rows = (",".join(map(str, row)) for row in zip(state, action, to, p, r, strict=True))
    texts = {form: json.dumps(document) for form, document in documents.items()}
    return Layout(P=chances, R=rewards), texts | {"csv": HEADER + "\n".join(rows)}


def read_long(text):
    return read_map(text.encode(), MapOptions(), None, 10**6)


@pytest.mark.parametrize("form", ["table", "keyed", "P", "columns", "csv"])
def test_a_long_table_reads_the_same_in_every_form(long_texts, form):
    expected, texts = long_texts
    assert read_long(texts[form]).digest == expected.digest


@pytest.mark.parametrize("form", ["table", "keyed", "P", "columns"])
def test_long_json_is_parsed_in_small_pieces(long_texts, form):
    text, sizes = long_texts[1][form].encode(), []

    def parse(part):
        sizes.append(len(part))
        return json.loads(part)

    assert Layout(**parse_layout_json(text, parse, 10**6)).n_states == 100
    assert max(sizes) < len(text) / 4
    with pytest.raises(Refusal, match="the limit is 50,000"):
        parse_layout_json(text, parse, 50_000)


@pytest.mark.parametrize(
    ("old", "new"), [("]]]]}", "]]],]}"), ("]]]]}", "]]]}}"), ("]]]]}", "]]]] 7}"), ("]]]]}", "")]
)
def test_broken_json_is_refused_in_a_long_table_too(long_texts, old, new):
    with pytest.raises(Refusal, match="JSON is not valid"):
        read_long(long_texts[1]["table"].replace(old, new))


LEAVES = st.sampled_from([0, 1, 1, 0.5, -1, None, True, "x", 1e400, 10**400, [], {}])
NESTED = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4), max_leaves=8)
FIELDS = st.dictionaries(
    st.sampled_from(["table", "P", "R", "states", "start", "cells", "action_first"]), NESTED
) | st.fixed_dictionaries({"transitions": st.fixed_dictionaries(dict.fromkeys(COLUMNS, NESTED))})


@given(FIELDS | st.fixed_dictionaries({"P": NESTED, "R": NESTED}))
@settings(derandomize=True, deadline=None, max_examples=300)
def test_any_fields_give_a_table_or_a_refusal_of_our_own(fields):
    try:
        messages = [str(compile_layout(Layout(**fields)).table.n_states)]
    except ValidationError as error:
        causes = [fault.get("ctx", {}).get("error") for fault in error.errors() if not fault["loc"]]
        messages = [cause.detail for cause in causes]  # Any other kind of error has no `detail`.
    assert all(messages)
