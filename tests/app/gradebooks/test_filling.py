"""Gradebooks come back with only the mark column changed."""

import codecs
import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.access.people import Identity
from app.gradebooks.columns import Gradebook
from app.gradebooks.filling import Choices, Marked, fill_gradebook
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
FILES = Path(__file__).parent


def marked(name, student_id, mark, id_checked=True):
    return Marked(Identity(f"id of {name}", name, student_id), id_checked, mark)


CLASS = [
    marked(f"Desk {number}", id, mark)
    for number, (id, mark) in enumerate(
        [("001001", 87.456), ("ab-2", 0.0), ("1003", None), ("1004", 50.0), (None, 50.0)], 1
    )
]


def fill(data, id_column, mark_column, marks=CLASS, points=100, scale=False):
    return fill_gradebook(Gradebook(data), Choices(id_column, mark_column, scale), marks, points)


def with_marks(text, first, second):
    return text.replace("<1>", first).replace("<2>", second)


EMPTY_CANVAS = with_marks(CANVAS, "", "").encode()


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
    filled, _ = fill(with_marks(text, empty, empty).encode(encoding), *columns)
    assert filled == with_marks(text, *marks).encode(encoding)


@pytest.mark.parametrize("excuse", ["EX", "N/A"])
def test_an_excuse_is_kept(excuse):
    filled, matching = fill(with_marks(CANVAS, "1", excuse).encode(), *CANVAS_COLUMNS)
    assert filled == with_marks(CANVAS, "87.46", excuse).encode()
    assert [(row.name, row.student.name, row.old_mark, row.new_mark) for row in matching.rows] == [
        ("Désk, One", "Desk 1", "1", "87.46"),
        ("=Desk, Two", "Desk 2", excuse, None),
        ("Desk, Three", "Desk 3", "55.00", None),
    ]


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("id,Homework 1 (4711),Homework 10 (4712)\nPoints Possible,10.00,5\nab-2,<1>,", None),
        ("id;Homework 1 (4711);Total\nMögliche Punkte;10;(read only)\nab-2;<1>;", None),
        ("id,Homework 1 [Total Pts: 10 Score] |4711\nab-2,<1>", None),
        ("id,Homework 1 Points Grade <Numeric MaxPoints:10 Weight:5>\n#ab-2,<1>", None),
        ("id,Homework 1,Homework 1 - Max Points\nab-2,<1>,10.0", None),
        ("id,Total Score,Max Points\nab-2,<1>,10.0", "Total Score"),
        ("id,Grade,Maximum grade,Grade can be changed\nab-2,<1>,10.00,Yes", "Grade"),
    ],
    ids=["canvas", "translated", "blackboard", "brightspace", "gradescope", "scores", "moodle"],
)
def test_a_column_out_of_other_points_is_refused_until_the_marks_are_scaled(text, column):
    given = (with_marks(text, "", "").encode(), "id", column or "Homework 1")
    marks = [marked("Desk 2", "ab-2", 87.456)]
    with pytest.raises(Refusal, match="out of 10 points, but the marks are out of 100"):
        fill(*given, marks)
    assert fill(*given, marks, scale=True)[0] == with_marks(text, "8.75", "").encode()


@pytest.mark.parametrize(
    ("header", "cell", "cause"),
    [
        ("Last name", "", "names or ids"),
        ("SIS User ID", "17", "names or ids"),
        ("Achternaam", "Desk", "holds text, such as 'Desk'"),
        ("Course total (Real)", "5", "read-only"),
        ("Assignment: Homework 1 (Letter)", "-", "read-only"),
        ("Total [Total Pts: up to 100 Score] |5", "5", "read-only"),
        ("Calculated Final Grade Numerator", "5", "read-only"),
        ("Homework 1 - Max Points", "100", "read-only"),
    ],
)
def test_a_column_that_takes_no_marks_is_refused(header, cell, cause):
    with pytest.raises(Refusal, match=cause):
        fill(f"id,{header}\nab-2,{cell}\n".encode(), "id", header, scale=True)


def test_canvas_says_which_columns_are_read_only():
    with pytest.raises(Refusal, match="read-only"):
        fill(EMPTY_CANVAS, "SIS User ID", "Current Score")


@pytest.mark.parametrize(
    ("name", "id_column", "old", "new"),
    [
        ("gradebook-total-pts-10.tsv", "Username", b'\t""', b'\t"8.75"'),
        ("gradebook-hash-ids.csv", "OrgDefinedId", b"student-3,,", b"student-3,87.46,"),
        ("gradebook-semicolons-no-decimals.csv", "ID number", b";-;", b";87.46;"),
    ],
)
def test_the_exports_of_other_platforms_are_filled_in(name, id_column, old, new):
    data, marks = (FILES / name).read_bytes(), [marked("Desk 3", "student-3", 87.456)]
    filled, _ = fill(data, id_column, "Homework 1", marks, scale="pts" in name)
    assert filled == data.replace(old, new) != data


def test_an_id_that_pandas_saved_as_a_float_matches():
    assert fill(b"id,mark\n1004.0,\n", "id", "mark")[0] == b"id,mark\n1004.0,50.00\n"


@pytest.mark.parametrize(
    ("name", "differ"), [("one desk", False), ("One", False), ("Desk Two", True), ("?", True)]
)
def test_an_id_that_a_student_typed_must_lead_to_their_own_name(name, differ):
    marks = [marked(name, "001001", 50.0, id_checked=False)]
    [row] = fill(EMPTY_CANVAS, *CANVAS_COLUMNS, marks)[1].rows
    assert row.names_differ == differ


def test_whoever_has_no_match_is_reported():
    matching = fill(EMPTY_CANVAS, *CANVAS_COLUMNS)[1]
    assert matching.filled == 2
    assert [each.name for each in matching.unmatched_students] == ["Desk 4", "Desk 5"]
    assert [(each.row, each.label) for each in matching.unmatched_rows] == [(7, "Student, Test")]
    assert [each.name for each in matching.not_submitted] == ["Desk 3"]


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
        fill(data, "id", "mark")


@given(
    st.lists(st.text('ab ,;"\n\té=', max_size=6), min_size=3, max_size=3), st.sampled_from(",;\t")
)
def test_any_text_in_the_other_cells_is_kept(cells, delimiter):
    rows = [["a", "b", "id", "mark", "c"], [*cells[:2], "ab-2", "", cells[2]]]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    filled, _ = fill(file.getvalue().encode(), "id", "mark")
    rows[1][3] = "0.00"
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


def test_a_mistyped_id_puts_no_mark_on_a_classmates_row(lab, teacher):
    body = {"code": lab.settings["join_code"], "name": "Desk Three", "student_id": "ab-2"}
    assignment, joined = new_assignment(teacher), ok(lab.client().post("/join", json=body))
    ok(lab.client(joined["token"]).post(f"{assignment}/submissions", json={"actions": 0}))

    def post(**more):
        query = {"id_column": "SIS User ID", "mark_column": "Homework 1"} | more
        return teacher.post(f"{assignment}/marks.csv", content=file, params=query)

    file = with_marks(CANVAS, "", "")
    assert "'=Desk, Two', but 'Desk Three' typed its id" in refused(post(), 409, "names_differ")
    assert post(accept_names=True).text == with_marks(CANVAS, "", "0.00")
    ok(teacher.patch("/class/students/ab-2", json={"student_id": 1003}))
    assert post().text == file.replace("55.00", "0.00")
