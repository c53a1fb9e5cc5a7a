"""Names that users choose arrive whole, and harmless, in spreadsheets and terminals."""

import codecs
import csv
import io

import pytest

from tests.app.calls import new_layout, run_job


def job_with_actions(api, *names):
    table = [[[[1, 1, reward, True]] for reward, _ in enumerate(names)], []]
    layout = new_layout(api, table=table, start=[1, 0], action_names=names, state_names=names[:2])
    return run_job(api, layout=layout, algorithm="value_iteration")


def rows_of(response):
    return list(csv.reader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig"))))


def test_an_action_may_have_the_name_of_the_state_column(api):
    response = api.get(job_with_actions(api, "state", "state_") + "/q.csv")
    assert rows_of(response)[:2] == [["state__", "state", "state_"], ["0", "0", "1"]]
    assert response.content.isascii()  # So it has no BOM, which some readers would trip over.


def test_a_csv_with_other_letters_tells_excel_that_it_is_utf_8(api):
    response = api.get(job_with_actions(api, "arrière", "前") + "/q.csv")
    assert response.content.startswith(codecs.BOM_UTF8)
    assert rows_of(response)[0] == ["state", "arrière", "前"]


@pytest.mark.parametrize("file", ["q.csv", "policy.txt"])
def test_control_and_direction_characters_are_shown_as_escapes(api, file):
    text = api.get(job_with_actions(api, "a\x9b2J", "b\u202ec") + f"/{file}").text
    assert r"b\u202ec" in text
    assert not set(text) & {"\x9b", "\u202e"}


def test_an_evaluated_policy_is_written_as_safely_as_any_other(api):
    table = [[[[1, 1, 0, True]], [[1, 1, 1, True]]], []]
    layout = new_layout(api, table=table, start=[1, 0], action_names=["前", "b\u202ec"])
    path, body = f"/layouts/{layout}/evaluate", {"policy": "random"}
    assert api.post(f"{path}.txt", json=body).text == "0: 前 (0.5), b\\u202ec (0.5)\n"
    assert api.post(f"{path}.csv", json=body).content.startswith(codecs.BOM_UTF8)
