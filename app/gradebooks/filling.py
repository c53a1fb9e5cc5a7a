"""Filling in one column of a gradebook, and saying beforehand what would change."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from app.access.names import names_agree, student_id_key
from app.access.people import Identity
from app.gradebooks.columns import Gradebook, Row
from app.gradebooks.spreadsheet import Spreadsheet, bad_gradebook
from rlcore.refusal import Refusal, quoted
from rlcore.view import View

_KEPT = ("EX", "N/A")  # The student is excused from the work, or was not given it.
_DECIMAL = re.compile(r"-?\d+([.,])\d+")


class Marked(NamedTuple):
    student: Identity
    id_checked: bool
    mark: float | None


class Choices(NamedTuple):
    id_column: str
    mark_column: str
    scale: bool = False


@dataclass(frozen=True)
class UnmatchedRow(View):
    row: int
    """Its number as a spreadsheet shows it. The file's first row is 1."""
    id: str
    """What its id column holds."""
    label: str
    """Its name, or else its first cell."""


@dataclass(frozen=True)
class MatchedRow(View):
    row: int
    name: str | None
    """The name on the row, or `null` if the file has no names."""
    student: Identity
    names_differ: bool
    """The student typed their own id, and the row has another name. It may be a classmate's."""
    old_mark: str
    new_mark: str | None
    """`null` if the cell stays as it is: the student has no mark, or it holds `EX` or `N/A`."""


@dataclass(frozen=True)
class Matching(View):
    mark_column: str
    """The column's whole name."""
    filled: int
    """How many rows get a mark."""
    rows: list[MatchedRow]
    unmatched_students: list[Identity]
    """The students whose `student_id` is on no row, or who have none."""
    unmatched_rows: list[UnmatchedRow]
    """The rows whose id is no student's. They stay unchanged."""
    not_submitted: list[Identity]
    """The students who have a row but no mark. Their rows stay unchanged."""
    notes: list[str]


def fill_gradebook(
    book: Gradebook, choices: Choices, marks: list[Marked], points: float
) -> tuple[bytes, Matching]:
    """The file with the marks filled in, and a report of who was matched."""
    id_at = book.find(choices.id_column, "id_column")
    mark_at = book.find(choices.mark_column, "mark_column")
    if id_at == mark_at:
        raise bad_gradebook("the marks would replace the ids; give two columns", "mark_column")
    rows, names_at = list(book.people(id_at)), book.name_columns()
    book.check_takes_marks(mark_at, rows)
    factor, notes = _scaling(book.points(mark_at), points, choices.scale)
    decimal_mark, students = _decimal_mark(book.sheet), _by_id(marks)

    def compared(row: Row, marked: Marked) -> MatchedRow:
        name, old, new = row.name(names_at) or None, row.text(mark_at), None
        if marked.mark is not None and old.upper() not in _KEPT:
            new = f"{marked.mark * factor:.2f}".replace(".", decimal_mark)
        differ = not (marked.id_checked or name is None or names_agree(name, marked.student.name))
        return MatchedRow(row.number, name, marked.student, differ, old, new)

    matched, changes, unmatched, not_submitted = [], [], [], []
    for row in rows:
        if (marked := students.get(student_id_key(row.text(id_at)))) is None:
            label = row.name(names_at) or row.text(0)
            unmatched.append(UnmatchedRow(row.number, row.text(id_at), label))
            continue
        matched.append(match := compared(row, marked))
        if match.new_mark is not None:
            changes.append((row.cells, mark_at, match.new_mark))
        elif marked.mark is None:
            not_submitted.append(marked.student)
        else:
            notes.append(f"Row {row.number} keeps its `{match.old_mark}`.")
    found = {each.student.id for each in matched}
    if not names_at and any(not each.id_checked for each in marks if each.student.id in found):
        notes.append("The file has no names, so the ids that students typed cannot be checked.")
    missing = [each.student for each in marks if each.student.id not in found]
    column = book.header[mark_at]
    report = Matching(column, len(changes), matched, missing, unmatched, not_submitted, notes)
    return book.sheet.with_cells(changes), report


def check_names(matching: Matching) -> None:
    """Refuse to put a mark on a row that may be a classmate's."""
    if doubtful := [
        each for each in matching.rows if each.names_differ and each.new_mark is not None
    ]:
        first = doubtful[0]
        others = f", and the names differ on {len(doubtful) - 1:,} more" * (len(doubtful) > 1)
        detail = (
            f"row {first.row} is that of {quoted(first.name)}, but {quoted(first.student.name)} "
            f"typed its id{others}; correct the ids or, if these are the same people, give "
            "`accept_names`"
        )
        raise Refusal("names_differ", detail, "accept_names")


def _by_id(marks: list[Marked]) -> dict[str, Marked]:
    students: dict[str, Marked] = {}
    for marked in marks:
        key = student_id_key(marked.student.student_id or "")
        if key and (other := students.setdefault(key, marked)) is not marked:
            both = f"{quoted(other.student.name)} and {quoted(marked.student.name)}"
            raise Refusal("student_id_taken", f"{both} have the same id; correct one of them")
    return students


def _scaling(out_of: float | None, points: float, scale: bool) -> tuple[float, list[str]]:
    """What to multiply the marks by, and what to tell the teacher about it."""
    ours = f"the marks are out of {points:g}"
    if out_of == points:
        return 1, []
    if out_of is None:
        unknown = "does not say what the column is out of"
        if scale:
            raise bad_gradebook(f"the file {unknown}; change the assignment's `points`", "scale")
        return 1, [f"The file {unknown}, and {ours}."]
    if out_of <= 0:
        raise bad_gradebook("the column is worth no points; choose another", "mark_column")
    if not scale:
        detail = f"the column is out of {out_of:g} points, but {ours}"
        raise Refusal("other_points", f"{detail}; give `scale`, or choose another column", "scale")
    return out_of / points, [f"The marks are scaled from {points:g} points to {out_of:g}."]


def _decimal_mark(sheet: Spreadsheet) -> str:
    """A comma only if the file's numbers have one. Moodle and Canvas always take a point."""
    numbers = (_DECIMAL.fullmatch(cell.text) for row in sheet.rows for cell in row)
    return max(".,", key=[number[1] for number in numbers if number].count)
