"""A layout from any of the forms in which Python code may give one."""

from collections.abc import Mapping
from typing import Any

from rlcore.refusal import Refusal, quoted
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout


def as_layout(given: Any) -> Layout:
    """`given` is a built-in layout's id, a grid's rows, a layout's fields, or a layout."""
    if isinstance(given, str):
        return _built_in(given)
    if not isinstance(given, Layout):
        if hasattr(given, "spec"):  # The client's `Layout` gives its fields.
            given = given.spec()
        fields = given if isinstance(given, Mapping) else {"grid": given}
        given = Layout.model_validate({name: _plain(value) for name, value in fields.items()})
    layout: Layout = given.over(_built_in(given.base)) if given.base else given
    return layout


def _plain(value: Any) -> Any:
    """A numpy array or a tuple, as the list that JSON would give."""
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _built_in(id: str) -> Layout:
    if id not in catalogue():
        detail = (
            f"there is no built-in layout {quoted(id)}; choose from {', '.join(catalogue())}, or "
            "give a layout itself, such as `client.layout(id)`"
        )
        raise Refusal("not_found", detail)
    return catalogue()[id]
