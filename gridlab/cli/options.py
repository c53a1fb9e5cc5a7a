"""The options that several commands take, and the reading of `NAME=VALUE`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gridlab.errors import Error

LayoutId = Annotated[str, typer.Argument(help="A layout's id, as `gridlab layouts` lists them.")]
Gamma = Annotated[float | None, typer.Option(help="The discount. By default, the layout's.")]
MaxSteps = Annotated[int | None, typer.Option(help="The step cap. By default, the layout's.")]
Save = Annotated[
    Path | None, typer.Option(help="Also write the policy to a .png, .svg, .csv or .txt file.")
]


def value_of(text: str) -> Any:
    """Read the text as JSON, or as a schedule `START:END[:FRACTION]`, or else as a word."""
    try:
        return json.loads(text)
    except ValueError:
        pass
    try:
        numbers = [float(part) for part in text.split(":", 2)]
    except ValueError:
        return text.strip()
    schedule = dict(zip(("start", "end", "fraction"), numbers, strict=False))
    return schedule if len(numbers) > 1 else numbers[0]


def values_of(text: str) -> list[Any]:
    """A JSON list, or values with commas between them."""
    whole = value_of(text)
    return whole if isinstance(whole, list) else [value_of(part) for part in text.split(",")]


def step_size_of(value: Any) -> Any:
    """Read `visits` and `visits:POWER` as a step size by visits. Other values stay as they are."""
    kind, _, power = value.partition(":") if isinstance(value, str) else ("", "", "")
    return {"kind": kind, "power": value_of(power or "1")} if kind == "visits" else value


def change_of(text: str) -> dict[str, Any]:
    steps, _, layout = text.partition(":")
    if not (steps.isdecimal() and layout):
        raise Error(f"write the change {text!r} as STEPS:LAYOUT, such as 1000:blocking-maze-after")
    return {"after_steps": int(steps), "layout": layout}


def named(pairs: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not (name and equals and text):
            raise Error(f"write {pair!r} as NAME=VALUE")
        if name in found:
            raise Error(f"`{name}` is given twice; give it once")
        found[name] = text
    return found


def merged(given: dict[str, Any], pairs: list[str] | None) -> dict[str, Any]:
    """The options that were given, and those of `--set`."""
    given = {name: value for name, value in given.items() if value is not None}
    more = {name: value_of(text) for name, text in named(pairs).items()}
    if twice := given.keys() & more.keys():
        raise Error(f"`{twice.pop()}` is given twice; leave it out of --set")
    return given | more
