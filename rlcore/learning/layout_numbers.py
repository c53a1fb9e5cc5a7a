"""The numbers of a layout that a job may sweep."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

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


def numbers_of(layout: Layout) -> dict[str, tuple[FieldInfo, Any]]:
    """The numbers that a job on this layout may sweep, with their fields and present values."""
    owners = {name: layout.family if name in _FAMILY_NUMBERS else layout for name in LAYOUT_NUMBERS}
    filled = {
        "bump_reward": layout.bump,
        "horizon": layout.horizon or 0,
        "reward_noise": layout.noise,
    }
    return {
        name: (type(owner).model_fields[name], filled.get(name, getattr(owner, name)))
        for name, owner in owners.items()
        if owner is not None and _why_not(name, [layout]) is None
    }


def check_numbers_apply(names: Sequence[str], layouts: Sequence[Layout]) -> None:
    """Refuse to sweep a number that a job's layouts do not have."""
    for name in names:
        if cause := _why_not(name, layouts):
            raise Refusal("unused_parameter", f"{cause}; remove it from the sweep", f"sweep.{name}")


def _why_not(name: str, layouts: Sequence[Layout]) -> str | None:
    family = layouts[0].family
    if name in GRID_NUMBERS and not all(layout.is_grid for layout in layouts):
        return f"a layout given as a table has no `{name}`"
    if name == "gust" and not any(any(layout.wind) for layout in layouts):
        return "this layout has no wind, so `gust` would change nothing"
    if name in _FAMILY_NUMBERS and family is None:
        return f"`{name}` is a number of a `family`, and this layout is not one"
    if name in _FAMILY_NUMBERS and family and name not in type(family).model_fields:
        own = ", ".join(each for each in type(family).model_fields if each != "kind")
        return f"a family of the kind `{family.kind}` has no `{name}`, but only {own}"
    return None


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
