"""Gradebooks come back with only the mark column changed."""

import codecs
import csv
import io
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.assignments.marks.gradebook import fill_gradebook
from rlcore.refusal import Refusal
from tests.app.assignments.homework import new_assignment
from tests.app.calls import ok, refused

# In these files, <1> and <2> stand for the cells that get a mark.
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (4711),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,100.00,(read only)\n"
    '"Désk, One",11,001001,d1,"A ""late"" group",<1>,12.50\n'
    '"=Desk, Two",12, AB-2 ,d2,"Two\nlines",<2>,0.00\n'
    '"Desk, Three",13,1003,d3,A,55.00,1.00\n'
    '"Student, Test",14,,abc,A,,\n'
)
MOODLE = (
    '"First name",Surname,"ID number","Email address","Assignment: Homework 1 (Real)","Last"\r\n'
    "Désk,One,001001,d1@example.org,<1>,1798000000\r\n"
    "Desk,Two,ab-2,d2@example.org,<2>,1798000000\r\n"
)
EXCEL = (
    "Student;ID;SIS User ID;Homework 1 (4711);Current Score\r\n"
    "    Points Possible;;;100,00;(read only)\r\n"
    "Désk, One;11;001001;<1>;12,5\r\n"
    "Desk, Two;12;Ab-2;<2>;0\r\n"
    ";;;;\r\n"
)
CANVAS_COLUMNS = "SIS User ID", "Homework 1 (4711)"
MARKS = "87.46", "0.00"
CLASS = [
    SimpleNamespace(id=f"student_{number}", name=f"Desk {number}", student_id=id, mark=mark)
    for number, (id, mark) in enumerate(
        [("001001", 87.456), ("ab-2", 0.0), ("1003", None), ("1004", 50.0), (None, 50.0)], 1
    )
]


def with_marks(text, first, second):
    return text.replace("<1>", first).replace("<2>", second)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252", "utf-16"])
@pytest.mark.parametrize(
    ("text", "columns", "empty", "marks"),
    [
        (CANVAS, CANVAS_COLUMNS, "", ("87.46", "0.00")),
        (MOODLE, ("id number", "Assignment: Homework 1 (Real)"), "-", ("87.46", "0.00")),
        (EXCEL, CANVAS_COLUMNS, "", ("87,46", "0,00")),
        ("sep=;\r\n" + EXCEL, CANVAS_COLUMNS, '""', ('"87,46"', '"0,00"')),
        ("Marks, spring\n\n" + EXCEL.replace(";", "\t"), CANVAS_COLUMNS, "", ("87,46", "0,00")),
        ('id,mark,old\n001001,<1>,"1,5"\nab-2,<2>,', ("id", "mark"), "", ('"87,46"', '"0,00"')),
        (MOODLE.replace(",", ":"), ("ID number", "Assignment: Homework 1 (Real)"), "-", MARKS),
        ("id,time,mark\n001001,1:2:3:4,<1>\nab-2,1:2:3:4,<2>", ("id", "mark"), "", MARKS),
        ("id,old,mark\n001001<1>\nab-2,x<2>", ("id", "mark"), "", (",,87.46", ",0.00")),
    ],
    ids=["canvas", "moodle", "excel", "sep", "title", "quoted commas", "colons", "times", "short"],
)
def test_only_the_marks_change(text, columns, empty, marks, encoding):
    filled, _ = fill_gradebook(
        with_marks(text, empty, empty).encode(encoding), *columns, CLASS, 100
    )
    assert filled == with_marks(text, *marks).encode(encoding)


def test_the_teacher_is_told_when_a_mark_replaces_an_excuse():
    gradebook = with_marks(CANVAS, "", "EX").encode()
    [note] = fill_gradebook(gradebook, *CANVAS_COLUMNS, CLASS, 100)[1].matching.notes
    assert "Row 5 was excused" in note


def test_whoever_has_no_match_is_reported():
    matching = fill_gradebook(CANVAS.encode(), *CANVAS_COLUMNS, CLASS, 20)[1].matching
    assert matching.filled == 2
    assert [each.name for each in matching.unmatched_students] == ["Desk 4", "Desk 5"]
    assert [(each.row, each.label) for each in matching.unmatched_rows] == [(7, "Student, Test")]
    assert [each.name for each in matching.not_submitted] == ["Desk 3"]
    assert "out of 100.00 points" in matching.notes[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id,grade\n1,2\n", "no column 'mark'; it has 'id', 'grade'"),
        (b"id,mark\nAB-2,\n7,\n ab-2,\n", "'ab-2' is on rows 2 and 4"),
        (b"id,mark,mark\n1,,\n", "2 columns named 'mark'"),
        (b'id,mark\n"1,\n2,\n', "row 2 has a quote that is never closed"),
        (b"id,name,mark\nab-2,Desk, Two,5\n", "row 2 has more cells"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", "not a CSV file"),
        (b"", "needs a header"),
    ],
)
def test_a_file_that_cannot_be_filled_in_is_refused_with_the_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        fill_gradebook(data, "id", "mark", CLASS, 100)


@given(
    st.lists(st.text('ab ,;"\n\té=', max_size=6), min_size=3, max_size=3), st.sampled_from(",;\t")
)
def test_any_text_in_the_other_cells_is_kept(cells, delimiter):
    rows = [["a", "b", "id", "mark", "c"], [*cells[:2], "ab-2", "", cells[2]]]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    filled, _ = fill_gradebook(file.getvalue().encode(), "id", "mark", CLASS, 100)
    rows[1][3] = "0,00" if delimiter == ";" else "0.00"
    assert list(csv.reader(io.StringIO(filled.decode(), newline=""), delimiter=delimiter)) == rows


def test_the_teacher_corrects_an_id_and_gets_the_gradebook_back(lab, teacher):
    def join(name, student_id):
        body = {"code": lab.settings["join_code"], "name": name, "student_id": student_id}
        return lab.client().post("/join", json=body)

    assignment, joined = new_assignment(teacher), ok(join("=Desk 998", 2002))
    ok(lab.client(joined["token"]).post(f"{assignment}/submissions", json={"actions": 0}))
    ok(teacher.patch(f"/class/students/{joined['id']}", json={"student_id": " D1@Example.org"}))
    refused(join("Desk 997", "d1@example.ORG "), 409, "student_id_taken")
    ok(join("Desk 997", 2002))

    file = codecs.BOM_UTF8 + with_marks(MOODLE, "-", "-").encode()
    columns = ok(teacher.post(f"{assignment}/gradebook", content=file))["columns"]
    query = {"id_column": columns[3], "mark_column": columns[4]}
    filled = teacher.post(f"{assignment}/marks.csv", content=file, params=query)
    assert filled.content == codecs.BOM_UTF8 + with_marks(MOODLE, "0.00", "-").encode()
    assert filled.headers["Gridlab-Unmatched-Rows"] == "1"
    assert "'=Desk 998,D1@Example.org,0" in teacher.get(f"{assignment}/marks.csv").text
