"""A roster: who is added, who is matched, and how they join."""

import csv
import io

import pytest

import gridlab
from app.person import Person
from app.settings import Settings
from app.term.roster import match_roster, read_roster
from rlcore.refusal import Refusal
from tests.app.assignments.homework import hidden_session, new_assignment
from tests.app.calls import ENDLESS, new_layout, new_session, ok, play, refused, start_job

CANVAS = (
    "Student,ID,SIS User ID,Homework 1 (4711)\n"
    ",,,Manual Posting\n"
    "    Points Possible,,,100.00\n"
    '"Desk, One",11,1001,\n'
    '"Desk, Two",12,1002,\n'
    '"Student, Test",14,,\n'
)


def read(text, id_column="id", *name_columns):
    return read_roster(text.encode(), id_column, list(name_columns), Settings())


def matched(*students):
    listed, notes = match_roster(read(CANVAS, "SIS User ID").entries, list(students))
    return {each.student_id: each.id if each.code is None else "new" for each in listed}, notes


@pytest.mark.parametrize(
    "text",
    [
        "First name,Surname,id,Last downloaded\nDesk,One,1001,5\n",
        "id,First Name,Last Name,End-of-Line Indicator\n#1001,Desk,One,#\n",
        'Spring term\n\nname;id\n" Desk  One ";1001.0\n;\n',
    ],
    ids=["moodle", "brightspace", "pandas"],
)
def test_names_and_ids_are_read_as_each_platform_writes_them(text):
    assert [entry[1:] for entry in read(text).entries] == [("Desk One", "1001")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("naam,id\nDesk,1\n", "which column holds the names"),
        ("name,id\nDesk 1,7\nDesk 2,7.0\n", "on rows 2 and 3"),
        ("name,id\nDesk 1,1.00235E+11\n", "rounded the id on row 2"),
        (f"name,id\n{'x' * 101},1\n", "row 2 has"),
        ("name,id\nDesk 1,\n", "no row has an id"),
        ("name,id\n" + "".join(f"Desk,{id}\n" for id in range(9000)), "9,000 rows"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_roster_is_refused_with_the_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)


def test_a_typed_id_is_matched_only_with_its_own_name():
    one, swapped = Person("a", "one desk", student_id="1001"), Person("a", "Desk One", None, "1002")
    assert matched(one) == ({"1001": "a", "1002": "new"}, [])
    assert matched(swapped)[0] == {"1001": "a", "1002": "new"}
    ids, notes = matched(Person("b", "Nickname", student_id="1001"))
    assert (ids, "'Nickname' typed the id of row 4" in notes[0]) == ({"1002": "new"}, True)
    assert matched(Person("b", "Nickname", None, "1001", id_checked=True))[0]["1001"] == "b"
    assert matched(swapped, Person("b", "Nickname", student_id="1001"))[0] == {}


def test_a_personal_code_works_once_and_the_shared_one_stops(lab, teacher, tmp_path):
    def join(**body):
        return lab.client().post("/join", json=body)

    early = lab.client(ok(join(code="ROOM-101", name="Desk Two", student_id=1020))["token"])
    (file := tmp_path / "canvas.csv").write_text(CANVAS + '"Desk, One",15,1005,\n')
    with gridlab.Client(lab.url, lab.settings["teacher_token"]) as client:
        roster = client.classroom.add_roster(file, "SIS User ID")
        assert client.classroom.add_roster(file, "SIS User ID", "Student").added == 0
        client.classroom.change_student(1005, name="The other one")
    one, two, namesake = roster.students
    assert (roster.added, two.code, ok(early.get("/me"))["student_id"]) == (2, None, "1002")
    rows = csv.DictReader(io.StringIO(teacher.get("/class/roster.csv").content.decode("utf-8-sig")))
    codes = {row["student_id"]: row["code"] for row in rows}
    assert codes == {"1001": one.code, "1002": "", "1005": namesake.code}

    refused(join(code="ROOM-101", name="A second account"), 403, "wrong_code")
    refused(teacher.post("/class/code"), 409)
    refused(join(code=one.code, name="Somebody else"), 422)
    asked = {"code": one.code.lower(), "retry_key": "k" * 22}
    joined = ok(join(**asked))
    assert (joined["id"], joined["name"], ok(join(**asked))) == (one.id, "Desk, One", joined)
    refused(join(code=one.code), 403, "wrong_code")
    shown = ok(teacher.get("/class"))
    assert shown["join_code"] is None
    assert [each["joined"] for each in shown["students"]] == [True, True, False]
    assert shown["students"][2]["student_id"] == "1005"


def test_a_removed_student_takes_their_work_and_leaves_the_others_theirs(lab, teacher):
    def add(*ids):
        roster = "name,id\n" + "".join(f"Desk {id},{id}\n" for id in ids)
        listed = ok(teacher.put("/class/roster?id_column=id", content=roster))["students"]
        joined = (ok(lab.client().post("/join", json={"code": each["code"]})) for each in listed)
        return [lab.client(each["token"]) for each in joined]

    (leaver, stayer), assignment = add(1, 2), new_assignment(teacher)
    for student, steps in ((leaver, 1), (stayer, 3)):
        play(student, hidden_session(student, assignment), *[0] * steps)
        ok(student.post(f"{assignment}/submissions", json={"actions": 0}))
    own, adopted = new_layout(leaver, grid=["SG"]), new_layout(leaver, grid=["S.G"])
    work = [f"/layouts/{own}", new_session(leaver, own), start_job(leaver, **ENDLESS)]
    new_session(teacher, adopted)

    ok(teacher.delete("/class/students/1"))
    refused(leaver.get("/me"), 401)
    assert [teacher.get(path).status_code for path in work] == [404] * 3
    assert ok(teacher.get(f"/layouts/{adopted}"))["owner"] == "teacher"
    assert len(ok(teacher.get(f"{assignment}/submissions"))["items"]) == 1
    [newcomer] = add(1)
    play(newcomer, hidden_session(newcomer, assignment), 0, 0)
    assert [ok(each.get(assignment))["steps_used"] for each in (newcomer, stayer)] == [2, 3]
