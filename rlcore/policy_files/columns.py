"""The meaning of a text table's columns: which label the states, and which hold the values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlcore.arrays import Floats
from rlcore.policy_files.contents import Contents, keyed_actions, keyed_entries, keyed_rows
from rlcore.policy_files.labels import Label, bad_file, labels_of, or_by_position
from rlcore.refusal import quoted
from rlcore.spec import whole
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import World

BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
STACKED_HEADER = ["", "", "0"]  # What pandas writes above `table.stack()`.
# Names are compared in lower case, without spaces and punctuation.
_USUAL_NAMES = {
    "state": "state s states stateid obs observation cell position",
    "row": "row r",
    "column": "column col c",
    "action": "action a bestaction policy",
    "q": "q qvalue qvalues qsa",
    "value": "value",
    "probability": "probability prob p",
}
_MEANINGS = {name: meaning for meaning, names in _USUAL_NAMES.items() for name in names.split()}
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}\b)\d+,\d")  # 1,234 alone does not tell.
_NUMBERED_COLUMN = re.compile(r"[a-z_ .]*(\d+)")


def meaning_of(name: str) -> str | None:
    return _MEANINGS.get(re.sub(r"[\W_]", "", name.lower()))


def action_names(world: World) -> dict[str, str]:
    """The actions that a cell can name, by their names in lower case. A number is a position."""
    return {name.lower(): name for name in world.layout.actions if not name.isdecimal()}


class _Cells:
    """Converts the cells of a column, and names the place of one that is not valid."""

    def __init__(
        self, world: World, columns: Sequence[Sequence[str]], places: Sequence[int], unit: str
    ) -> None:
        self.names, self.places, self.unit = action_names(world), places, unit
        with_commas = (cell for cells in columns if "," in "".join(cells) for cell in cells)
        self.decimal_comma = any(map(_DECIMAL_COMMA.match, with_commas))

    def numbers(self, cells: Sequence[str]) -> Floats:
        raise_if_stopped()
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return np.array(self.values(cells, names={}), np.float64)

    def values(self, cells: Sequence[str], names: dict[str, str] | None = None) -> list[Any]:
        """Numbers and action names, with `None` for a blank cell."""
        raise_if_stopped()
        names = self.names if names is None else names
        read: dict[str, Any] = {}
        for cell in dict.fromkeys(cells):
            if cell.lower() in BLANKS or cell.lower() in names:
                read[cell] = names.get(cell.lower())
                continue
            try:
                read[cell] = whole(float(cell.replace(",", ".") if self.decimal_comma else cell))
            except ValueError:
                place = f"{self.unit} {self.places[cells.index(cell)]}"
                wanted = "a plain number or an action's name" if names else "a plain number"
                raise bad_file(f"{place}: {quoted(cell)} is not {wanted}") from None
        return list(map(read.__getitem__, cells))

    def table(self, columns: Sequence[Sequence[str]]) -> Any:
        """(rows, columns) floats or, if some cell names an action, objects."""
        if any(self.names.keys() & set(map(str.lower, set(cells))) for cells in columns):
            return np.array([self.values(cells) for cells in columns], object).T
        return np.column_stack([self.numbers(cells) for cells in columns])


def read_columns(
    world: World,
    header: Sequence[str],
    columns: Sequence[Sequence[str]],
    places: Sequence[int],
    unit: str,
    by_position: bool,
) -> Contents:
    """`header` has a name for each column, which may be empty. `places` numbers the rows."""
    is_map = (len(places), len(columns)) == world.layout.shape
    kept = [at for at, cells in enumerate(columns) if any(cells) or is_map or header[at]]
    header, columns = [header[at].lower() for at in kept], [columns[at] for at in kept]
    if not columns:
        raise bad_file("the file holds no values")
    if header == STACKED_HEADER and len(places) > world.table.n_states:
        header = ["state", "action", "q"]  # There are too many rows for the labels to be cells.
    cells, names = _Cells(world, columns, places, unit), [n.lower() for n in world.layout.actions]
    by_name = dict(zip(header, columns, strict=True))
    named = {meaning_of(name): by_name[name] for name in header if name not in names}

    label_columns = _label_columns(world, header, is_map, len(places))
    if by_position and len(header) == len(names) and "s" in header:
        label_columns = []  # That is south, and not the state.
    labels: list[Label] = []
    if label_columns:
        parts = zip(*(columns[at] for at in label_columns), strict=True)
        labels = labels_of(list(map(",".join, parts)))

    def each_state(values: Any) -> Contents:
        if not labels or _number_the_rows(world, labels, bool(header[label_columns[0]])):
            return Contents(values)
        if values.shape[1] == 1 and world.table.n_actions > 1:
            return keyed_actions(world, labels, values[:, 0].tolist())
        return keyed_rows(world, labels, values)

    if by_position:
        others = [cells for at, cells in enumerate(columns) if at not in label_columns]
        if len(others) != world.table.n_actions:
            detail = f"to be read by position, the file needs {world.table.n_actions} columns"
            raise bad_file(f"{detail} of values, and it has {len(others):,}")
        return each_state(cells.table(others))
    if all(f"probability_{name}" in by_name for name in names):
        shares = cells.table([by_name[f"probability_{name}"] for name in names])
        return each_state(shares)._replace(form="probabilities")
    if "action" in named and labels:
        # gridlab's own export of a policy has each state once, with the state's `value`.
        repeats = len(set(labels)) < len(labels)
        for meaning in ("q", "probability", "value") if repeats else ("q",):
            if meaning in named:
                actions = labels_of(named["action"])
                found = keyed_entries(world, labels, actions, cells.numbers(named[meaning]))
                return found._replace(form="probabilities" if meaning == "probability" else "q")
    if "action" in named:
        return each_state(cells.table([named["action"]]))._replace(form="actions")
    return each_state(
        cells.table([columns[at] for at in _value_columns(world, header, label_columns)])
    )


def _label_columns(world: World, header: list[str], is_map: bool, n_rows: int) -> list[int]:
    """The positions of the columns that say which state each row is for."""
    names = {name.lower() for name in world.layout.actions}
    meanings = [None if name in names else meaning_of(name) for name in header]
    if "state" in meanings:
        return [meanings.index("state")]
    if "row" in meanings and "column" in meanings:
        return [meanings.index("row"), meanings.index("column")]
    if {"x", "y"} <= set(header) - names:
        raise bad_file(
            "x and y do not say where the origin is; name the columns row and column, and count "
            "from (0, 0) at the top left"
        )
    if any(header):  # pandas and R leave the names of their row labels empty.
        unnamed = next(at for at, name in enumerate(header) if name)
        return list(range(min(unnamed, 2)))
    n_actions = world.table.n_actions
    has_one_extra = len(header) in {2, n_actions + 1} - {n_actions}
    return [0] if has_one_extra and not is_map and n_rows > 1 else []


def _number_the_rows(world: World, labels: list[Label], is_named: bool) -> bool:
    """Whether the labels only count the rows, as pandas does from 0 and R does from 1."""
    if labels[0] not in (("0",), ("1",)) or (is_named and world.layout.state_names):
        return False
    first = int(labels[0][0])
    counts = [world.table.n_states] if is_named else [world.table.n_states, len(world.table.states)]
    in_order = (label == (str(number),) for number, label in enumerate(labels, first))
    return len(labels) in counts and all(in_order)


def _value_columns(world: World, header: list[str], label_columns: list[int]) -> list[int]:
    """The positions of the columns of values, in the order of the actions."""
    for prefix in ("", "q_", "q ", "q."):
        wanted = [prefix + name.lower() for name in world.layout.actions]
        if set(wanted) <= set(header) and all(header.count(name) == 1 for name in wanted):
            return [header.index(name) for name in wanted]
    rest = [at for at in range(len(header)) if at not in label_columns]
    if not rest:
        raise bad_file("the file lists states, but no values or actions")
    if not any(header) or len(rest) == 1:
        return rest
    matches = [_NUMBERED_COLUMN.fullmatch(header[at]) for at in rest]
    numbered = {int(match[1]): at for match, at in zip(matches, rest, strict=True) if match}
    if len(numbered) < len(rest):
        found = f"the file's columns are {', '.join(name[:40] for name in header[:12])}"
        fix = f"name them {', '.join(world.layout.actions[:12])}, in any order"
        is_south = "s" in header and len(header) == world.table.n_actions
        count = len(header) if is_south else len(rest)
        raise bad_file(f"{found}; {fix}{or_by_position(world, count)}")
    return [numbered[number] for number in sorted(numbered)]
