"""A table as a CSV file with a header and one row for each transition."""

import csv
import io
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Longs
from rlcore.refusal import Refusal, quoted
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.outcomes import MAX_ACTIONS, Outcomes
from rlcore.worlds.tables.csv_cells import (
    Labels,
    has_decimal_commas,
    plain_label,
    read_flags,
    read_numbers,
)
from rlcore.worlds.tables.csv_header import Header, column_positions, unused_columns
from rlcore.worlds.tables.transitions import Transitions, bad_table, checked_outcomes

_CHUNK_ROWS = 500  # Larger chunks are slower, because the garbage collector visits every row.
_TEXT_PIECE = 2**20
_PIECES_IN_A_CHUNK = 3
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,15}")
_NO_VALUE = re.compile(r"nan|n/?a|null|-?inf(inity)?|#.+[!?]|#n/a", re.IGNORECASE)
_NAME = re.compile(r"[^\x00-\x1f\x7f]{1,100}")
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Numbering:
    """The numbers of a file's states or actions."""

    count: int
    names: list[str] | None  # `None` if the file's own numbers are kept.

    @classmethod
    def of(cls, labels: list[str], limit: int) -> "Numbering":
        """Keep the file's numbers if they are below the limit. Otherwise, they are names too."""
        names = list(dict.fromkeys(labels))
        if not all(map(_WHOLE_NUMBER.fullmatch, names)):
            return cls(len(names), names)
        names.sort(key=int)
        if int(names[0]) >= 0 and int(names[-1]) < limit:
            return cls(int(names[-1]) + 1, None)
        return cls(len(names), names)

    def numbers(self, labels: list[str]) -> Longs:
        number = {name: at for at, name in enumerate(self.names or [])}
        return np.array([number[label] if self.names else int(label) for label in labels])

    def shown(self, number: int) -> str:
        return quoted(self.names[number]) if self.names else str(number)


@dataclass(frozen=True)
class CsvTable:
    outcomes: Outcomes
    states: Numbering
    actions: Numbering
    remarks: list[str]  # What the reader decided that the user may not expect.

    def state_number(self, label: str, option: str) -> int:
        """The state that a query option such as `start` names."""
        names = self.states.names or [str(number) for number in range(self.states.count)]
        if plain_label(label) not in names:
            detail = f"`{option}` is {quoted(label)}, but the table has no such state"
            raise bad_table(detail, option)
        return names.index(plain_label(label))


def read_csv_table(
    text: str, header: Header, columns: str | None, max_states: int, max_outcomes: int
) -> CsvTable:
    """Read the rows below the header. `columns` names the columns that have unusual names."""
    positions = column_positions(header, columns)
    labels = {meaning: Labels() for meaning in ("state", "next_state", "action")}
    found = _read_columns(text, header, positions, labels, max_states, max_outcomes)
    rows = found["row"]
    names = {meaning: each.names() for meaning, each in labels.items()}
    has_numbers = any(map(_WHOLE_NUMBER.fullmatch, chain.from_iterable(names.values())))
    for meaning, listed in names.items():
        for code, name in enumerate(listed):
            if not _NAME.fullmatch(name) or (has_numbers and _NO_VALUE.fullmatch(name)):
                row = rows[np.argmax(found[meaning] == code)]
                detail = f"row {row:,}: `{meaning}` is {quoted(name) if name else 'empty'}"
                fix = "give a number, or a name of up to 100 printable characters"
                raise bad_table(f"{detail}; {fix}", None)
    _check_spelling(names["state"], names["next_state"])

    states = Numbering.of(names["state"] + names["next_state"], max_states)
    actions = Numbering.of(names["action"], MAX_ACTIONS)
    transitions = Transitions(
        state=states.numbers(names["state"])[found.pop("state")],
        action=actions.numbers(names["action"])[found.pop("action")],
        probability=found["probability"],
        next_state=states.numbers(names["next_state"])[found.pop("next_state")],
        reward=found["reward"],
        terminated=found.get("terminated"),
    )
    outcomes = checked_outcomes(
        transitions,
        (states.count, actions.count),
        "table",
        lambda at: f"row {rows[at]:,}",
        lambda state, action: f"state {states.shown(state)}, action {actions.shown(action)}",
    )
    remarks = [
        f"The {kind}s were numbered from 0, in the order of `{kind}_names`."
        for kind, numbering in (("state", states), ("action", actions))
        if any(map(_WHOLE_NUMBER.fullmatch, numbering.names or []))
    ]
    if terminal := sorted(set(names["next_state"]) - set(names["state"])):
        remarks.append(f"These states have no actions, and end the episode: {_listed(terminal)}.")
    if unused := unused_columns(header, positions):
        remarks.append(f"These columns were not used: {_listed(unused)}.")
    return CsvTable(outcomes, states, actions, remarks)


def _listed(names: list[str]) -> str:
    return ", ".join(name[:50] for name in names[:10]) + (", …" if len(names) > 10 else "")


def _check_spelling(states: list[str], next_states: list[str]) -> None:
    """A misspelt next state has no actions, so it would end the episode without any error."""
    by_lower_case = {name.casefold(): name for name in states}
    for name in sorted(set(next_states) - set(states)):
        if other := by_lower_case.get(name.casefold()):
            detail = (
                f"the next state {quoted(name)} has no actions, and differs from the state "
                f"{quoted(other)} only in upper and lower case; spell them alike, or rename one"
            )
            raise bad_table(detail, None)


def _read_columns(
    text: str,
    header: Header,
    positions: dict[str, int],
    labels: dict[str, Labels],
    max_states: int,
    max_outcomes: int,
) -> dict[str, NDArray[Any]]:
    """Each column by its meaning, with codes for states and actions, and the rows' numbers."""
    parts = defaultdict[str, list[NDArray[Any]]](list)
    decimal_comma, n_rows = False, 0
    max_rows = 2 * max_outcomes + _CHUNK_ROWS  # An empty line may follow each row.
    for numbers, columns in _chunks(text, header, max(positions.values()) + 1, max_rows):
        cells: dict[str, Sequence[str]] = {"action": ["0"] * len(numbers)}
        cells["probability"] = ["1"] * len(numbers)
        cells |= {meaning: columns[at] for meaning, at in positions.items()}
        decimal_comma |= has_decimal_commas([*cells["probability"], *cells["reward"]])

        def place(at: int, numbers: Longs = numbers) -> str:
            return f"row {numbers[at]:,}"

        parts["row"].append(numbers.astype(np.int32))
        for meaning, column in cells.items():
            if meaning in labels:
                parts[meaning].append(labels[meaning].encode(column))
            elif meaning == "terminated":
                parts[meaning].append(read_flags(column, meaning, place).astype(np.bool_))
            else:
                parts[meaning].append(read_numbers(column, meaning, decimal_comma, place))
        n_rows += len(numbers)
        if n_rows > max_outcomes or max(len(each.codes) for each in labels.values()) > max_states:
            limits = f"{max_outcomes:,} transitions or {max_states:,} states or actions"
            raise Refusal("too_large", f"the table has more than {limits}; use a smaller one")
    if not n_rows:
        raise bad_table("the table has a header but no rows; give one for each transition", None)
    return {meaning: np.concatenate(parts.pop(meaning)) for meaning in list(parts)}


def _chunks(
    text: str, header: Header, needed: int, max_rows: int
) -> Iterator[tuple[Longs, list[tuple[str, ...]]]]:
    """A few hundred rows at a time: their numbers, counted from 1, and their cells by column."""
    first, width = header.line + 2, len(header.names)

    def short_pieces() -> Iterator[io.StringIO]:
        """Each cell of a chunk becomes an object, so the text of one chunk is limited."""
        chunk_starts = deque[int](maxlen=_PIECES_IN_A_CHUNK)
        for piece in _pieces(text):
            if chunk_starts.count(first) == _PIECES_IN_A_CHUNK:
                detail = f"the rows after row {first - 1:,} are far too long; is a quote left open?"
                raise bad_table(detail, None)
            chunk_starts.append(first)
            yield piece

    lines = islice(chain.from_iterable(short_pieces()), header.line + 1, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    try:
        while rows := list(islice(reader, _CHUNK_ROWS)):
            raise_if_stopped()
            if first > max_rows:
                raise Refusal("too_large", f"the file has more than {max_rows:,} lines")
            numbers, first = np.arange(first, first + len(rows)), first + len(rows)
            if set(map(len, rows)) != {width} or not all(map(str.strip, map("".join, rows))):
                filled = [at for at, row in enumerate(rows) if "".join(row).strip()]
                rows = [_padded(rows[at], numbers[at], needed, width) for at in filled]
                numbers = numbers[filled]
            if rows:
                yield numbers, list(zip(*rows, strict=True))
    except csv.Error:
        detail = f"a cell after row {first - 1:,} is far too long; is a quote left open?"
        raise bad_table(detail, None) from None


def _pieces(text: str) -> Iterator[io.StringIO]:
    """The text in pieces of whole lines. One `StringIO` would use 4 bytes per character."""
    start = 0
    while start < len(text):
        line_end = _LINE_END.search(text, start + _TEXT_PIECE)
        stop = line_end.end() if line_end else len(text)
        if stop - start > 2 * _TEXT_PIECE:
            raise bad_table("the file has a line of more than a million characters", None)
        yield io.StringIO(text[start:stop], newline="")
        start = stop


def _padded(row: list[str], number: int, needed: int, width: int) -> list[str]:
    if len(row) < needed or "".join(row[width:]).strip():
        detail = (
            f"row {number:,} has {len(row)} cells, and the header has {width}; remove any notes, "
            "and put quotes around a cell that contains the delimiter"
        )
        raise bad_table(detail, None)
    return (row + [""] * width)[:width]
