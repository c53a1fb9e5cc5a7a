"""A gradebook's header and rows, and what each course platform means by its columns."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.access.names import student_id_key
from app.gradebooks.spreadsheet import Cell, bad_gradebook, read_spreadsheet
from rlcore.refusal import quoted

# Headers, with only their letters kept.
_NAME_HEADERS = """student studentname name fullname firstname givenname lastname surname familyname
vorname nachname vollständigername prénom nom nomdefamille nomcomplet nombre apellidos"""
_ID_HEADERS = """id sisuserid sisloginid studentid studentnumber sid idnumber identifier
orgdefinedid username email emailaddress section"""

_POINTS_ROW = "points possible"  # Canvas puts this row between the header and the students.
_READ_ONLY = "(read only)"
_ADDED_TO_A_TITLE = re.compile(
    r"""\s\(\d+\)$                                  # Canvas
      | ^assignment:\s | \s\(real\)$                # Moodle
      | \s\[total\ pts:.*                           # Blackboard
      | \spoints\ grade(\s<.*)?$                    # Brightspace
    """,
    re.VERBOSE,
)
_NOT_FOR_MARKS = re.compile(
    r"""\stotal\s\((real|percentage)\)$ | \(letter\)$ | ^last\ (downloaded|modified)  # Moodle
      | ^maximum\ grade$ | ^grade\ can\ be\ changed$
      | \[total\ pts:\ up\ to | \sletter\] | ^last\ access$                 # Blackboard
      | ^calculated\ final | \ssubtotal\s | scheme\ symbol | ^end-of-line   # Brightspace
      | max\ points$ | submission\ time$ | lateness                         # Gradescope
    """,
    re.VERBOSE,
)
_POINTS_IN_HEADER = re.compile(r"(?:\[total pts:|maxpoints:) ?([\d.,]+)")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_NO_MARK_YET = {"", "-", "ex", "n/a", "needs grading", "in progress"}


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it. The file's first row is 1.
    cells: list[Cell]

    def text(self, column: int) -> str:
        return self.cells[column].text if column < len(self.cells) else ""

    def name(self, columns: Sequence[int]) -> str:
        return " ".join(word for at in columns for word in self.text(at).split())


class Gradebook:
    def __init__(self, data: bytes) -> None:
        self.sheet = read_spreadsheet(data)
        filled = [sum(bool(cell.text) for cell in row) for row in self.sheet.rows]
        if (most := max(filled)) < 2:
            raise bad_gradebook("the gradebook needs a header, and at least two columns")
        # The header is the first row that is mostly filled, so a title above it is passed over.
        first = next(at for at, count in enumerate(filled) if count > max(1, most / 2))
        self.header = [cell.text for cell in self.sheet.rows[first]]
        below = [Row(*each) for each in enumerate(self.sheet.rows[first + 1 :], first + 2)]
        self._points_row = next(filter(_is_points_row, below[:3]), None)
        self._rows = [row for row in below if row is not self._points_row]

    def find(self, name: str, field: str) -> int:
        """A column's position: by its exact name, or else loosely, or else by its title alone."""
        for form in (str, _loose, _title):
            wanted = name if form is str else _loose(name)
            found = [at for at, each in enumerate(self.header) if form(each) == wanted]
            if len(found) == 1:
                return found[0]
            if found:
                detail = f"the gradebook has {len(found)} columns named {quoted(name)}"
                names = {self.header[at] for at in found}
                fix = "give the whole name" if len(names) == len(found) else "rename all but one"
                raise bad_gradebook(f"{detail}; {fix}", field)
        listed = ", ".join(map(quoted, self.header[:30])) + ", …" * (len(self.header) > 30)
        raise bad_gradebook(f"the gradebook has no column {quoted(name)}; it has {listed}", field)

    def name_columns(self) -> list[int]:
        known = _NAME_HEADERS.split()
        return [at for at, each in enumerate(self.header) if _letters(each) in known]

    def people(self, id_column: int) -> Iterator[Row]:
        """The rows that are about a person. Two of them cannot have the same id."""
        seen: dict[str, int] = {}
        for row in self._rows:
            id = row.text(id_column)
            if not (id or row.text(0)):
                continue  # An empty row, or Canvas's row that says how marks are posted.
            if any(cell.text for cell in row.cells[len(self.header) :]):
                detail = f"row {row.number} has more cells than the header; check its quotes"
                raise bad_gradebook(detail)
            if (key := student_id_key(id)) and seen.setdefault(key, row.number) != row.number:
                detail = f"the id {quoted(id)} is on rows {seen[key]} and {row.number}"
                raise bad_gradebook(f"{detail}; remove one, or choose another column", "id_column")
            yield row

    def points(self, column: int) -> float | None:
        """What a column is out of, if the file says so."""
        name = _loose(self.header[column])
        if stated := _POINTS_IN_HEADER.search(name):  # Blackboard and Brightspace
            return _number(stated[1])
        if name.endswith("(percentage)"):  # Moodle
            return 100
        beside = {f"{name} - max points"}  # Gradescope
        beside |= {"grade": {"maximum grade"}, "total score": {"max points"}}.get(name, set())
        for at, each in enumerate(self.header):
            if _loose(each) in beside:
                return next(filter(None, (_number(row.text(at)) for row in self._rows)), None)
        return _number(self._points_row.text(column)) if self._points_row else None

    def check_takes_marks(self, column: int, rows: Sequence[Row]) -> None:
        header = self.header[column]
        cells = [row.text(column).casefold() for row in rows]
        filled = [cell for cell in cells if cell not in _NO_MARK_YET]
        texts = [cell for cell in filled if _number(cell.rstrip(" %")) is None]
        below = self._points_row.text(column) if self._points_row else ""
        if _letters(header) in (*_NAME_HEADERS.split(), *_ID_HEADERS.split()):
            fault = "holds names or ids"
        elif below.casefold() == _READ_ONLY or _NOT_FOR_MARKS.search(_loose(header)):
            fault = "is read-only"
        elif 2 * len(texts) > len(filled):
            fault = f"holds text, such as {quoted(rows[cells.index(texts[0])].text(column))}"
        else:
            return
        detail = f"the column {quoted(header)} {fault}; choose the assignment's column"
        raise bad_gradebook(detail, "mark_column")


def _is_points_row(row: Row) -> bool:
    texts = [cell.text.casefold() for cell in row.cells]
    return _POINTS_ROW in texts or _READ_ONLY in texts


def _loose(header: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def _title(header: str) -> str:
    return _ADDED_TO_A_TITLE.sub("", _loose(header))


def _letters(header: str) -> str:
    return re.sub(r"[\W_]", "", _loose(header))


def _number(text: str) -> float | None:
    plain = _THOUSANDS.sub("", text)
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None
