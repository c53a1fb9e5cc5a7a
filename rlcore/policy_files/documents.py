"""Tables in JSON that are keyed, as a program's dict is, or that are lists of records."""

from typing import Any

from rlcore.policy_files.columns import read_columns
from rlcore.policy_files.contents import Contents, Form, keyed_actions, keyed_entries, keyed_rows
from rlcore.policy_files.labels import (
    Label,
    action_numbers,
    ambiguous_file,
    bad_file,
    label_of,
    labels_of,
    state_numbers,
)
from rlcore.policy_files.limits import check_count
from rlcore.refusal import Refusal
from rlcore.spec import numbers, scalar, whole
from rlcore.worlds.compiler import World


def read_document(document: Any, world: World, form: Form | None, by_position: bool) -> Contents:
    """Lists of rows or of actions are returned as they are."""
    if isinstance(document, dict | list):
        check_count(world, len(document), "lines")
    if isinstance(document, dict) and document:
        return _keyed(_without_names(document) if by_position else document, world, form)
    if isinstance(document, list) and document and all(type(row) is dict for row in document):
        header = list(document[0])
        check_count(world, len(header), "columns")
        check_count(world, len(header) * len(document), "cells")  # A record may leave fields out.
        columns = [[row.get(name) for row in document] for name in header]
        cells = [["" if cell is None else str(cell) for cell in column] for column in columns]
        places = range(1, len(document) + 1)
        return read_columns(world, header, cells, places, "record", by_position)
    return Contents(document)


def _without_names(document: dict[str, Any]) -> dict[str, Any]:
    """Rows that are keyed by action, as lists in the order of the first row's keys."""
    names = next(iter(document.values()))
    if not isinstance(names, dict):
        return document
    if not all(isinstance(row, dict) and row.keys() == names.keys() for row in document.values()):
        raise bad_file("to be read by position, every state must list the same actions")
    return {label: [row[name] for name in names] for label, row in document.items()}


def is_keyed_table(document: dict[str, Any], world: World) -> bool:
    """Whether the first key is meant as a state or an action, and not as a request's field."""
    first = label_of(next(iter(document), ""))
    names = map(label_of, [*world.layout.actions, *(world.layout.state_names or [])])
    return any(part.isdecimal() for part in first) or any(
        name in (first, first[:-1]) for name in names
    )


def _keyed(document: dict[str, Any], world: World, form: Form | None) -> Contents:
    labels, values = list(map(label_of, document)), list(document.values())
    if any(isinstance(row, dict) for row in values):
        return _dict_of_dicts(labels, values, world)
    if world.table.n_actions > 1:
        values = list(map(scalar, values))  # R writes a single value as a list.
    if not any(isinstance(row, list) for row in values):
        return _single_values(labels, values, world, form)
    check_count(world, len(values) * world.table.n_actions, "numbers")
    blank = [None] * world.table.n_actions
    return keyed_rows(world, labels, numbers([blank if row is None else row for row in values]))


def _dict_of_dicts(labels: list[Label], rows: list[Any], world: World) -> Contents:
    if not all(isinstance(row, dict) for row in rows) or not any(rows):
        raise bad_file("each state needs an object that gives the values of its actions")
    check_count(world, sum(map(len, rows)), "numbers")
    outer = [label for label, row in zip(labels, rows, strict=True) for _ in row]
    inner = labels_of([key for row in rows for key in row])
    values = [value for row in rows for value in row.values()]
    try:
        return keyed_entries(world, outer, inner, values)
    except Refusal as refusal:
        if len(labels) != world.table.n_actions:
            raise
        try:  # pandas writes a table column by column.
            return keyed_entries(world, inner, outer, values)
        except Refusal:
            raise refusal from None


def _single_values(
    labels: list[Label], values: list[Any], world: World, form: Form | None
) -> Contents:
    """A key such as `(1, 2)` is a cell with an action, or a state and an action with a value."""
    states, actions = [label[:-1] for label in labels], [label[-1:] for label in labels]
    try:
        state_numbers(world, states), action_numbers(world, actions)
    except Refusal:
        if len(labels[0]) < 2 or _are_actions(values, world):
            return keyed_actions(world, labels, values)
        raise
    if form in (None, "actions") and _are_actions(values, world):
        try:
            policy = keyed_actions(world, labels, values)
        except Refusal:
            return keyed_entries(world, states, actions, values)
        if form is None and not any(isinstance(value, str) for value in values):
            raise ambiguous_file(
                "the file's keys could be cells with an action each, or (state, action) pairs "
                "with a value each; say which with `as`: actions, or q"
            )
        return policy
    return keyed_entries(world, states, actions, values)


def _are_actions(values: list[Any], world: World) -> bool:
    numbers = range(-1, world.table.n_actions)
    return all(v is None or isinstance(v, str) or whole(v) in numbers for v in values)
