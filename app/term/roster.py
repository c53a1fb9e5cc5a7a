"""Reading a roster from a gradebook, and matching its rows with the students who are there."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from app.access import tokens
from app.access.names import name_key, name_words, names_agree, plain_student_id, student_id_key
from app.gradebooks.columns import Gradebook
from app.gradebooks.spreadsheet import bad_gradebook
from app.person import Person
from app.settings import Settings
from app.storage.schema import new_id
from rlcore.refusal import quoted
from rlcore.spec import Name

_NAME: TypeAdapter[str] = TypeAdapter(Name)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)  # As Excel saves a long number.


class Entry(NamedTuple):
    row: int
    name: str
    student_id: str


class RosterFile(NamedTuple):
    columns: list[str]
    name_columns: list[str]
    entries: list[Entry]
    notes: list[str]


def read_roster(
    data: bytes, id_column: str | None, name_columns: list[str], settings: Settings
) -> RosterFile:
    """Without `id_column`, only the header is read. By default, names are in the usual columns."""
    book = Gradebook(data)
    names_at = [book.find(each, "name_column") for each in name_columns] or book.name_columns()
    file = RosterFile(book.header, [book.header[at] for at in names_at], [], [])
    if id_column is None:
        return file
    if not names_at:
        raise bad_gradebook("say which column holds the names, as `name_column`", "name_column")
    id_at = book.find(id_column, "id_column")
    rows = list(book.people(id_at))
    settings.check("max_students", len(rows), "the roster has {} rows", "over_quota")
    for row in rows:
        id, name = plain_student_id(row.text(id_at)), row.name(names_at)
        if not id:
            file.notes.append(f"Row {row.number}, {quoted(name)}, has no id, so it is left out.")
        elif _ROUNDED.fullmatch(id):
            detail = f"a spreadsheet has rounded the id on row {row.number} to {id}"
            raise bad_gradebook(f"{detail}; use the file as it was exported", "id_column")
        else:
            id = _checked(id, row.number, "id_column")
            name = _checked(name, row.number, "name_column") if name_key(name) else id
            file.entries.append(Entry(row.number, name, id))
    if not file.entries:
        raise bad_gradebook(f"no row has an id in the column {quoted(id_column)}", "id_column")
    return file


def _checked(text: str, row: int, field: str) -> str:
    try:
        return _NAME.validate_python(text)
    except ValidationError:
        detail = (
            f"row {row} has {quoted(text)}; a name or an id is one line of up to 100 characters"
        )
        raise bad_gradebook(detail, field) from None


def match_roster(entries: list[Entry], students: list[Person]) -> tuple[list[Person], list[str]]:
    """The people to store, new or changed, and what to tell the teacher."""
    by_id = {student_id_key(each.student_id): each for each in students if each.student_id}
    owners = _owners(entries, students, by_id)
    matched = {each.id for each in owners.values()}
    listed, notes = [], []
    for entry in entries:
        holder = by_id.get(student_id_key(entry.student_id))
        row = f"row {entry.row}, {quoted(entry.name)}"
        if holder is not None and holder.id not in matched:
            notes.append(
                f"{quoted(holder.name)} typed the id of {row}, so that row is left out. Correct or "
                "confirm their id, and send the roster again."
            )
            continue
        if (person := owners.get(entry)) is None:
            person = Person(new_id("student"), entry.name, code=tokens.new_code(groups=3))
        elif person is not holder:
            notes.append(f"{quoted(person.name)} has the name of {row}, and gets its id.")
        name = person.name if person.on_roster else entry.name  # The teacher may have renamed them.
        listed.append(
            replace(person, name=name, student_id=entry.student_id, on_roster=True, id_checked=True)
        )
    ids = {student_id_key(entry.student_id) for entry in entries}
    others = (each for each in students if student_id_key(each.student_id or "") not in ids)
    if absent := [quoted(each.name) for each in others if each.id not in matched]:
        names = ", ".join(absent[:20]) + ", …" * (len(absent) > 20)
        notes.append(f"These students are on no row, and stay in the class: {names}.")
    return listed, notes


def _owners(
    entries: list[Entry], students: list[Person], by_id: dict[str, Person]
) -> dict[Entry, Person]:
    """Whose each row is. An id that a student typed counts only if their name agrees."""
    owners = {}
    for entry in entries:
        holder = by_id.get(student_id_key(entry.student_id))
        if holder is not None and (holder.id_checked or names_agree(holder.name, entry.name)):
            owners[entry] = holder
    # Someone who typed no id, or a wrong one, is found by a name that nobody else has.
    matched = {each.id for each in owners.values()}
    unsure = [each for each in students if not each.id_checked and each.id not in matched]
    by_name = {name_words(each.name): each for each in unsure}
    names = [each.name for each in entries] + [each.name for each in unsure]
    counts = Counter(map(name_words, names))
    for entry in entries:
        words = name_words(entry.name)
        if entry not in owners and words in by_name and counts[words] == 2:
            owners[entry] = by_name[words]
    # A row can give its id to someone only if whoever holds that id gets another.
    while True:
        moving = {None, *owners.values()}
        free = [each for each in owners if by_id.get(student_id_key(each.student_id)) in moving]
        if len(free) == len(owners):
            return owners
        owners = {entry: owners[entry] for entry in free}
