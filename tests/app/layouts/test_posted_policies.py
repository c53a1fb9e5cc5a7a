"""Policy files, posted to the server as they were saved."""

import json
from pathlib import Path

import pytest

from tests.app.calls import new_layout, ok, refused

FILES = Path(__file__).parent / "policy_files"


def post(api, layout, content, **query):
    return api.post(f"/layouts/{layout}/evaluate", content=content, params=query)


@pytest.mark.parametrize(
    "name",
    [
        "q-dict-of-dicts.json",
        "q-keyed-by-cell.json",
        "q-keyed-by-state.json",
        "q-long-form.csv",
        "q-minus-infinity.npy",
        "q-numpy-print.txt",
        "q-one-array.npz",
        "q-row-column.csv",
    ],
)
def test_a_saved_q_table_is_graded(api, name):
    report = post(api, new_layout(api, grid=["S.G"]), (FILES / name).read_bytes()).json()
    assert report["evaluation"]["optimal"]
    assert report["evaluation"]["value"] == pytest.approx(-0.04 + 0.95)


def test_a_policy_may_be_one_line(api):
    layout = new_layout(api, **json.loads((FILES / "layout-three-states.json").read_text()))
    grade = post(api, layout, (FILES / "policy-one-line.txt").read_bytes()).json()["evaluation"]
    assert (grade["optimal"], grade["value"]) == (True, pytest.approx(8.1))


def test_the_leading_axes_of_a_table_are_the_state(api):
    layout = new_layout(api, **json.loads((FILES / "layout-eight-states.json").read_text()))
    report = ok(post(api, layout, (FILES / "q-one-axis-per-feature.npy").read_bytes()))
    assert report["evaluation"]["optimal"]


def test_a_refusal_of_unknown_names_says_how_to_read_them_by_position(api):
    layout, file = new_layout(api, grid=["S.G"]), (FILES / "q-own-action-names.csv").read_bytes()
    assert "q_by_position" in refused(post(api, layout, file), 422)
    assert ok(post(api, layout, file, **{"as": "q_by_position"}))["evaluation"]["optimal"]


def test_a_message_shows_a_name_as_it_was_typed(api):
    file = """{"0": {"O'Neil \\"up\\"": 1}}"""
    detail = refused(api.post("/jobs", json={"layout": "O'Neil's \"maze\""}), 404)
    assert "O'Neil's \"maze\"" in detail
    assert "\\" not in refused(post(api, "trap-4x3", file), 422)


def test_a_first_row_that_may_be_a_header_is_refused(api):
    layout = new_layout(api, grid=["S..", ".#G"])
    response = post(api, layout, (FILES / "q-header-one-wall.csv").read_bytes())
    assert (response.status_code, response.json()["code"]) == (422, "ambiguous_policy")


def test_a_files_options_go_in_the_query_and_its_notes_come_back(api):
    report = post(api, new_layout(api, grid=["S.G"]), '{"1": [0, 0, 0, 1]}', gamma=0.5).json()
    assert report["evaluation"]["optimal_value"] == pytest.approx(-0.04 + 0.5)
    assert "count as all zeros" in report["notes"][0]
    assert post(api, "trap-4x3", '{"policy": "random", "gamma": 1}', gamma=0.5).status_code == 422


@pytest.mark.parametrize("policy", ["optimal", "random"])
@pytest.mark.parametrize("format", ["", ".csv", ".txt"])
def test_the_servers_own_exports_are_read_back(api, policy, format):
    path = "/layouts/russell-norvig-4x3/evaluate"
    expected = api.post(path, json={"policy": policy}).json()["evaluation"]["value"]
    saved = api.post(path + format, json={"policy": policy}).content
    assert api.post(path, content=saved).json()["evaluation"]["value"] == pytest.approx(expected)
