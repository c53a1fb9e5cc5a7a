"""The numbers of a layout that a job may sweep."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from rlcore.refusal import Refusal
from rlcore.worlds.families.kinds import FAMILIES
from rlcore.worlds.layout import GRID_NUMBERS, Layout

_FAMILY_NUMBERS = {
    name: field
    for family in FAMILIES.values()
    for name, field in family.model_fields.items()
    if name != "kind"
}
SIZE_NUMBERS = ("horizon", *_FAMILY_NUMBERS)  # These may change the states, actions or step cap.
LAYOUT_NUMBERS = {
    name: Layout.model_fields[name] for name in (*GRID_NUMBERS, "horizon", "reward_noise")
} | _FAMILY_NUMBERS


def check_numbers_apply(names: Sequence[str], layouts: Sequence[Layout]) -> None:
    """Refuse to sweep a number that a job's layouts do not have."""
    family = layouts[0].family
    for name in names:
        if name in GRID_NUMBERS and not all(layout.is_grid for layout in layouts):
            cause = f"a layout given as a table has no `{name}`"
        elif name == "gust" and not any(any(layout.wind) for layout in layouts):
            cause = "this layout has no wind, so `gust` would change nothing"
        elif name in _FAMILY_NUMBERS and family is None:
            cause = f"`{name}` is a number of a `family`, and this layout is not one"
        elif name in _FAMILY_NUMBERS and family and name not in type(family).model_fields:
            own = ", ".join(each for each in type(family).model_fields if each != "kind")
            cause = f"a family of the kind `{family.kind}` has no `{name}`, but only {own}"
        else:
            continue
        raise Refusal("unused_parameter", f"{cause}; remove it from the sweep", f"sweep.{name}")


def with_numbers(layout: Layout, numbers: Mapping[str, Any]) -> Layout:
    """The layout of one variant. If it is not valid, the refusal names the swept values."""
    try:
        return layout.changed(**numbers)
    except ValidationError as error:
        first = error.errors()[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), Refusal):
        code, field, problem = cause.code, (cause.field or "").split(".")[-1], cause.detail
    else:
        code, field = "invalid_field", str(first["loc"][-1])
        problem = f"`{field}`: {first['msg'].removeprefix('Value error, ')}"
    values = ", ".join(f"`{name}` {value}" for name, value in numbers.items())
    raise Refusal(
        code, f"with {values}, {problem}", f"sweep.{field}" if field in numbers else "sweep"
    )
