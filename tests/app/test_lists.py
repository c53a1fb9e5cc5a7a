"""Finding and renaming layouts, sessions and jobs."""

import pytest


@pytest.fixture(scope="module")
def student(lab):
    return lab.client(lab.join("Finder"))


def create(client, path, name, **fields):
    layout = client.post("/layouts", json={"name": "Cellar", "grid": ["S.G"]}).json()["id"]
    body = {"grid": ["S.G"]} if path == "/layouts" else {"layout": layout}
    body |= {"num_envs": 2} if path == "/vector-sessions" else {}
    path += "?wait=100" if path == "/jobs" else ""
    return client.post(path, json=body | {"name": name} | fields).raise_for_status().json()


def ids(client, path, **query):
    return [item["id"] for item in client.get(path, params=query).json()["items"]]


def name_of(record):
    return record.get("spec", record).get("name")


LISTS = ["/layouts", "/sessions", "/vector-sessions", "/jobs"]


@pytest.mark.parametrize("path", LISTS)
def test_a_search_needs_every_word_in_any_case_and_knows_no_wildcards(student, path):
    found = create(student, path, "Попытка 100% (a)")["id"]
    create(student, path, "Попытка 1000 a")
    assert ids(student, path, search="(A) попытка") == [found]
    assert ids(student, path, search="100%") == [found]
    assert ids(student, path, search="1.0") == []


@pytest.mark.parametrize("path", LISTS)
def test_only_the_owner_or_the_teacher_renames_a_record(lab, student, teacher, path):
    own = f"{path}/{create(student, path, 'Oldname')['id']}"
    assert name_of(student.patch(own, json={"name": "After γ"}).json()) == "After γ"
    assert name_of(student.get(own).json()) == "After γ"
    assert ids(student, path, search="Oldname") == []
    assert lab.client(lab.join(f"Other {path}")).patch(own, json={"name": "x"}).status_code == 404
    assert student.patch(own, json={"name": "x" * 101}).status_code == 422
    assert name_of(teacher.patch(own, json={}).json()) is None


@pytest.mark.parametrize("path", LISTS[1:])
def test_records_are_found_by_their_layout_and_their_owner(student, teacher, path):
    record = create(student, path, None)
    layout = record.get("spec", record)["layout"]
    assert ids(student, path, layout=layout) == [record["id"]]
    assert ids(student, path, search="cellar", limit=1) == [record["id"]]
    assert ids(teacher, path, layout=layout, owner=record["owner"]) == [record["id"]]
    assert ids(teacher, path, layout=layout, owner="teacher") == []


def test_a_built_in_layout_cannot_be_renamed(teacher):
    assert teacher.patch("/layouts/trap-4x3", json={"name": "Mine"}).status_code == 403


@pytest.mark.parametrize(
    "given",
    [
        {"name": "Lake", "grid": ["S.G"], "slip": 0.2, "tiles": {"G": {"kind": "goal"}}},
        {
            "table": [[[[0.5, 0, -1, False], [0.5, 1, 2, True]]], [[[1, 1, 0, True]]]],
            "start": [1, 0],
        },
    ],
)
def test_a_layouts_spec_is_what_was_given(student, given):
    id = student.post("/layouts", json=given).json()["id"]
    assert student.get(f"/layouts/{id}/spec").json() == given
