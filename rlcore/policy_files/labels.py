"""The labels that files give to states and actions: numbers, names and cells."""

import re
from collections.abc import Sequence

import numpy as np

from rlcore.arrays import Longs
from rlcore.refusal import Refusal, quoted
from rlcore.spec import whole
from rlcore.worlds.compiler import World

Label = tuple[str, ...]  # `"(2, 3)"` and `"2,3"` are both `("2", "3")`.

_SEPARATOR = re.compile(r"""np\.\w+\(|[\s,;:|()\[\]'"]|(?<=\d)[_-](?=\d)|(?<=\d)\.0+\b""")
_EXPONENT = re.compile(r"\b\d(\.\d+)?e\+0\d\b")  # As numpy.savetxt writes a whole number.
_LONGEST_LABEL = 300


def bad_file(detail: str) -> Refusal:
    return Refusal("bad_policy", detail)


def ambiguous_file(detail: str) -> Refusal:
    return Refusal("ambiguous_policy", detail)


def cut_short() -> Refusal:
    return bad_file(
        "the table was printed with `...` in place of some of its values; save all of it, "
        "with numpy.save or to_csv"
    )


def or_by_position(world: World, n_columns: int) -> str:
    """The end of a refusal of unknown names, if there are as many of them as there are actions."""
    if n_columns != world.table.n_actions:
        return ""
    return (
        "; if they are already in that order, give `as` (in the command, --as) the value "
        "q_by_position or probabilities_by_position"
    )


def label_of(text: object) -> Label:
    text = str(text)
    if text.isdecimal() or len(text) > _LONGEST_LABEL:
        return (text,)
    text = _EXPONENT.sub(lambda number: str(whole(float(number[0]))), text.lower())
    return tuple(filter(None, _SEPARATOR.split(text)))


def labels_of(texts: Sequence[str]) -> list[Label]:
    """A long table repeats each label many times, so each is read only once."""
    read = {text: label_of(text) for text in set(texts)}
    return list(map(read.__getitem__, texts))


def state_numbers(world: World, labels: Sequence[Label]) -> Longs:
    """The states that these labels mean. All are numbers, or all are names, or all are cells."""
    layout, count = world.layout, world.table.n_states
    found = _by_name_or_number(labels, layout.state_names or [], count, "state")
    if found is None and layout.shape is not None and all(len(label) == 2 for label in labels):
        return _states_at(world, labels)
    if found is None:
        cells = ", or cells as (row, column)" if layout.shape else ""
        odd = _first_unknown(labels, layout.state_names or [], count)
        raise bad_file(f"the file lists state {odd}; the states are 0 to {count - 1}{cells}")
    return found


def action_numbers(world: World, labels: Sequence[Label]) -> Longs:
    names = world.layout.actions
    found = _by_name_or_number(labels, names, len(names), "action")
    if found is None:
        raise bad_file(
            f"the file lists action {_first_unknown(labels, names, len(names))}; the actions are "
            f"0 to {len(names) - 1}, or {', '.join(names[:12])}"
            + or_by_position(world, len(set(labels)))
        )
    return found


def _by_name_or_number(
    labels: Sequence[Label], names: list[str], count: int, kind: str
) -> Longs | None:
    distinct = list(dict.fromkeys(labels))
    numbers = {label_of(name): number for number, name in enumerate(names)}
    by_name = [numbers.get(label) for label in distinct] if len(numbers) == len(names) else [None]
    by_number = [_number(label, count) for label in distinct]
    readings = [reading for reading in (by_name, by_number) if None not in reading]
    if len(readings) == 2 and by_name != by_number:
        raise ambiguous_file(
            f"this layout's {kind} names are numbers, so the file's {kind}s could be names or "
            "positions; save the table without labels, with a row for every state"
        )
    if not readings:
        return None
    meaning = dict(zip(distinct, readings[0], strict=True))
    return np.fromiter(map(meaning.__getitem__, labels), np.int64, len(labels))


def _number(label: Label, count: int) -> int | None:
    is_number = len(label) == 1 and label[0].isdecimal() and len(label[0]) < 10
    return int(label[0]) if is_number and int(label[0]) < count else None


def _first_unknown(labels: Sequence[Label], names: list[str], count: int) -> str:
    known = set(map(label_of, names))
    unknown = (label for label in labels if label not in known and _number(label, count) is None)
    return quoted(", ".join(next(unknown, labels[0])))


def _states_at(world: World, cells: Sequence[Label]) -> Longs:
    assert world.layout.shape is not None
    height, width = world.layout.shape
    drawn = {tuple(cell): state for state, cell in enumerate(world.layout.cells or []) if cell}
    states = []
    for label in cells:
        row, column, state = _number(label[:1], height), _number(label[1:], width), None
        if row is not None and column is not None:
            state = row * width + column if world.grid else drawn.get((row, column))
        if state is None:
            raise bad_file(
                f"the file lists the cell {quoted(', '.join(label))}, which is no state's. A cell "
                f"is (row, column), from (0, 0) at the top left to ({height - 1}, {width - 1})"
            )
        states.append(state)
    return np.array(states, np.int64)
