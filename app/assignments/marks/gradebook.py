"""Filling in one column of a gradebook, as Canvas or Moodle exports it."""

import re
import unicodedata
from dataclasses import dataclass

from app.access.people import Identity, student_id_key
from app.assignments.marks.spreadsheet import Cell, Spreadsheet, bad_gradebook, read_spreadsheet
from app.assignments.views import StudentMark
from rlcore.refusal import quoted
from rlcore.view import View

_POINTS_ROW = "points possible"  # Canvas puts this row between the header and the students.
_EXCUSED = "EX"  # Canvas writes this for a student who need not do the work.
_DECIMAL = re.compile(r"-?\d+([.,])\d+")


@dataclass(frozen=True)
class UnmatchedRow(View):
    row: int
    """Its number as a spreadsheet shows it. The file's first row is 1."""
    id: str
    """What its id column holds."""
    label: str
    """Its first cell, which is usually a name."""


@dataclass(frozen=True)
class Matching(View):
    filled: int
    """How many rows get a mark."""
    unmatched_students: list[Identity]
    """The students whose `student_id` is on no row, or who have none."""
    unmatched_rows: list[UnmatchedRow]
    """The rows whose id is no student's. They stay unchanged."""
    not_submitted: list[Identity]
    """The students who have a row but no submission. Their rows stay unchanged."""
    notes: list[str]


@dataclass(frozen=True)
class GradebookReport(View):
    columns: list[str]
    """The names in the header."""
    matching: Matching | None
    """`null` unless both `id_column` and `mark_column` were given."""


def column_names(data: bytes) -> list[str]:
    sheet = read_spreadsheet(data)
    return [cell.text for cell in sheet.rows[_header_row(sheet)]]


def fill_gradebook(
    data: bytes, id_column: str, mark_column: str, marks: list[StudentMark], points: float
) -> tuple[bytes, GradebookReport]:
    """The file with the marks filled in, and a report of who was matched."""
    sheet = read_spreadsheet(data)
    first = _header_row(sheet)
    names = [cell.text for cell in sheet.rows[first]]
    id_at, mark_at = _find(id_column, names, "id_column"), _find(mark_column, names, "mark_column")
    if id_at == mark_at:
        raise bad_gradebook("the marks would replace the ids; give two columns", "mark_column")

    students = {student_id_key(each.student_id): each for each in marks if each.student_id}
    decimal_mark = _decimal_mark(sheet)
    seen: dict[str, int] = {}  # The row of each id.
    changes, unmatched, not_submitted, notes = [], [], [], []
    for number, row in enumerate(sheet.rows[first + 1 :], first + 2):
        id, label = _text(row, id_at), row[0].text
        if label.casefold() == _POINTS_ROW:
            notes += _check_points(_text(row, mark_at), points)
            continue
        if not (id or label):
            continue  # An empty row, or Canvas's row that says how marks are posted.
        if (key := student_id_key(id)) and seen.setdefault(key, number) != number:
            detail = f"the id {quoted(id)} is on rows {seen[key]} and {number}; remove one of them"
            raise bad_gradebook(detail, "id_column")
        if (student := students.get(key)) is None:
            unmatched.append(UnmatchedRow(number, id, label))
        elif student.mark is None:
            not_submitted.append(_name(student))
        elif any(cell.text for cell in row[len(names) :]):
            raise bad_gradebook(f"row {number} has more cells than the header; check its quotes")
        else:
            if _text(row, mark_at).upper() == _EXCUSED:
                notes.append(f"Row {number} was excused (`EX`), and the mark replaces that.")
            changes.append((row, mark_at, f"{student.mark:.2f}".replace(".", decimal_mark)))
    missing = [_name(each) for each in marks if student_id_key(each.student_id or "") not in seen]
    matching = Matching(len(changes), missing, unmatched, not_submitted, notes)
    return sheet.with_cells(changes), GradebookReport(names, matching)


def _name(student: StudentMark) -> Identity:
    return Identity(id=student.id, name=student.name, student_id=student.student_id)


def _text(row: list[Cell], column: int) -> str:
    return row[column].text if column < len(row) else ""


def _header_row(sheet: Spreadsheet) -> int:
    """The header is the first row that is mostly filled, so a title above it is passed over."""
    filled = [sum(bool(cell.text) for cell in row) for row in sheet.rows]
    if (most := max(filled)) < 2:
        raise bad_gradebook("the gradebook needs a header, with a column of ids and one for marks")
    return next(number for number, count in enumerate(filled) if count > most / 2)


def _find(name: str, names: list[str], field: str) -> int:
    """A column's position. Case and spacing count only if two names differ in nothing else."""

    def loose(text: str) -> list[str]:
        return unicodedata.normalize("NFKC", text).casefold().split()

    found = [at for at, each in enumerate(names) if each == name]
    found = found or [at for at, each in enumerate(names) if loose(each) == loose(name)]
    if not found:
        listed = ", ".join(map(quoted, names[:30])) + ", …" * (len(names) > 30)
        raise bad_gradebook(f"the gradebook has no column {quoted(name)}; it has {listed}", field)
    if len(found) > 1:
        detail = f"the gradebook has {len(found)} columns named {quoted(name)}; rename all but one"
        raise bad_gradebook(detail, field)
    return found[0]


def _decimal_mark(sheet: Spreadsheet) -> str:
    """The decimal mark of the file's numbers. If it has none, semicolons imply a comma."""
    numbers = (_DECIMAL.fullmatch(cell.text) for row in sheet.rows for cell in row)
    used = [number[1] for number in numbers if number]
    return max(",." if sheet.delimiter == ";" else ".,", key=used.count)


def _check_points(text: str, points: float) -> list[str]:
    if not re.fullmatch(r"\d+([.,]\d+)?", text) or float(text.replace(",", ".")) == points:
        return []
    return [
        f"The gradebook's column is out of {text} points, but the marks are out of {points:g}. "
        "Change the assignment's `points`, or the column's."
    ]
