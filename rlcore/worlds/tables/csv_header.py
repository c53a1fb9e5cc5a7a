"""Finding the header of a CSV file of transitions, and the meaning of each column."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rlcore.refusal import Refusal, quoted

# Names are compared in lower case, without spaces and punctuation other than the prime.
USUAL_NAMES = {
    "state": "state s from fromstate statefrom source src currentstate idstatefrom obs observation",
    "action": "action a act idaction",
    "next_state": (
        "nextstate s' s2 sp sprime snext nexts next to tostate stateto state' state2 newstate "
        "target destination dst idstateto nextobs nextobservation"
    ),
    "probability": "probability p prob pr chance transitionprobability",
    "reward": "reward r rew payoff",
    "terminated": "terminated done terminal isterminal isdone end ends",
}
_MEANINGS = {name: meaning for meaning, names in USUAL_NAMES.items() for name in names.split()}
_DELIMITERS = ",;\t| "
_LINES_SEARCHED = 20
_PROBABILITY = re.compile(r"1([.,]0*)?|0?[.,]\d+")


class Header(NamedTuple):
    line: int  # Counted from 0.
    delimiter: str
    names: list[str]
    title: str | None  # The first line above the header that has text.


def find_header(beginning: str, columns: str | None, required: bool) -> Header | None:
    """The header among the first lines of a file, or `None` if the file is not a table.

    With `required`, the line that is most like a header is taken even if it is not convincing.
    """
    chosen = _read_columns(columns)
    lines = re.split(r"\r\n|\r|\n", beginning, maxsplit=_LINES_SEARCHED)[:_LINES_SEARCHED]
    candidates = [each for each in _candidates(lines) if required or _is_above_cells(each, lines)]
    if not candidates:
        return None

    def known(header: Header) -> dict[str, str]:
        meanings = ((_meaning(name, chosen), name) for name in header.names)
        return {meaning: name for meaning, name in meanings if meaning}

    best = max(candidates, key=lambda header: (len(known(header)), header.delimiter != " "))
    found = known(best)
    # Letters such as S and A are also symbols of maps, and a title may say "state" or "reward".
    long_names = sum(len(name) > 2 for name in found.values())
    if {"state", "next_state"} <= found.keys() and len(found) >= (
        4 if best.delimiter == " " else 3
    ):
        return best
    if required or (long_names >= 2 and best.delimiter != " "):
        return best
    return next((header for header in candidates if _is_above_numbers(header, lines)), None)


def lacks_header(beginning: str) -> bool:
    """Whether the lines look like transitions: a state, an action, and probabilities that fit."""
    lines = [line for line in beginning.splitlines()[:_LINES_SEARCHED] if line.strip()]
    for delimiter in _DELIMITERS:
        rows = [_split(line, delimiter) for line in lines]
        if {len(row) for row in rows} in ({5}, {6}) and any(
            _holds_probabilities(rows, column) for column in (2, 3, 4)
        ):
            return True
    return False


def _holds_probabilities(rows: list[list[str]], column: int) -> bool:
    totals = defaultdict[tuple[str, str], float](float)
    for row in rows:
        if not _PROBABILITY.fullmatch(row[column]):
            return False
        totals[row[0], row[1]] += float(row[column].replace(",", "."))
    sums = list(totals.values())
    if len(rows) == _LINES_SEARCHED:
        sums.pop()  # The last state and action may have more rows below.
    # A few rows of a map in digits could have a column of ones by chance.
    is_telling = len(totals) < len(rows) or len(rows) >= 8 or any(len(row[1]) > 1 for row in rows)
    return is_telling and bool(sums) and all(abs(total - 1) < 0.02 for total in sums)


def column_positions(header: Header, columns: str | None) -> dict[str, int]:
    """The position of each column that has a meaning, by that meaning."""
    chosen = _read_columns(columns)
    listed = ", ".join(quoted(name) for name in header.names[:12] if name)
    positions: dict[str, int] = {}
    for position, name in enumerate(header.names):
        meaning = _meaning(name, chosen)
        if meaning and (first := positions.setdefault(meaning, position)) != position:
            raise _bad_columns(
                f"the columns {quoted(header.names[first])} and {quoted(name)} could both be "
                f"`{meaning}`; choose one with `columns={meaning}:NAME`"
            )
    for name, meaning in chosen.items():
        if meaning not in positions:
            raise _bad_columns(f"the header has no column {quoted(name)}; it has {listed}")
    # Without `action` there is one action, and without `probability` each transition is certain.
    # A file that has unknown columns probably holds these two under other names.
    needed = ["state", "action", "next_state", "probability", "reward"]
    if not unused_columns(header, positions):
        needed = ["state", "next_state", "reward"]
    if missing := [meaning for meaning in needed if meaning not in positions]:
        raise _bad_columns(
            f"the file looks like a table of transitions, but none of its columns ({listed}) is "
            f"known as `{missing[0]}`; name the columns with "
            f"`columns={','.join(f'{meaning}:NAME' for meaning in missing)}`"
        )
    return positions


def unused_columns(header: Header, positions: dict[str, int]) -> list[str]:
    return [name for at, name in enumerate(header.names) if name and at not in positions.values()]


def _candidates(lines: list[str]) -> Iterator[Header]:
    title = None
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:  # numpy writes "# " before a header.
            if len(names := _split(line.removeprefix("# "), delimiter)) >= 3:
                yield Header(number, delimiter, names, title)
        if not line.lower().startswith("sep="):  # Excel writes that line to name the delimiter.
            title = title or line.strip(_DELIMITERS + '"#') or None


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _is_above_cells(header: Header, lines: list[str]) -> bool:
    """A map's title may look like a header, but the lines below it have no cells."""
    below = [line for line in lines[header.line + 1 :] if line.strip()]
    return not below or any(header.delimiter in line for line in below)


def _is_above_numbers(header: Header, lines: list[str]) -> bool:
    """Whether the line holds four or more different words, and the next one holds numbers."""
    words = {name for name in header.names if re.search(r"[^\W\d_]{2}", name)}
    below = _split("".join(lines[header.line + 1 : header.line + 2]), header.delimiter)
    numbers = [cell for cell in below if re.fullmatch(r"-?\d[\d.,]*", cell)]
    return len(words) >= 4 and len(below) == len(header.names) and len(numbers) >= 2


def _plain(name: str) -> str:
    return re.sub(r"[^\w']|_", "", re.sub("[’′]", "'", name.casefold()))


def _meaning(name: str, chosen: dict[str, str]) -> str | None:
    if name.casefold() in chosen:
        return chosen[name.casefold()]
    meaning = _MEANINGS.get(_plain(name))
    return None if meaning in chosen.values() else meaning


def _read_columns(columns: str | None) -> dict[str, str]:
    """The meaning of each name in `state:NAME,action:NAME`."""
    chosen = {}
    for entry in filter(str.strip, (columns or "").split(",")):
        meaning, _, name = (part.strip() for part in entry.partition(":"))
        if meaning not in USUAL_NAMES or not name or name.casefold() in chosen:
            raise _bad_columns(
                f"cannot read {quoted(entry)} in `columns`; write it like `state:from,reward:pay`, "
                f"with a different name for each of {', '.join(USUAL_NAMES)}"
            )
        chosen[name.casefold()] = meaning
    return chosen


def _bad_columns(detail: str) -> Refusal:
    return Refusal("bad_table", detail, "columns")
