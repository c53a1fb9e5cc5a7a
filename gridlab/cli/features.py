"""The command that says what features allow, and the reading of features and policies."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gridlab.cli import wording
from gridlab.cli.options import Gamma, LayoutId, MaxSteps, value_of
from gridlab.cli.terminal import Terminal, table
from gridlab.errors import Error

# The numbers that follow each kind's name in the short form.
_NUMBERS = {
    "groups": ["bins"],
    "tiles": ["tilings", "bins"],
    "fourier": ["order"],
    "polynomial": ["order"],
}
_FORMS = "groups:BINS, tiles:TILINGS:BINS, fourier:ORDER, polynomial:ORDER, JSON, or a JSON file"

FeaturesOption = Annotated[
    str | None, typer.Option(help=f"{_FORMS}. By default, the layout's.", show_default=False)
]


def features_of(given: Any) -> Any:
    """Read a short form such as `tiles:8:4`, JSON or a file's name. Leave other values."""
    if not isinstance(given, str) or not isinstance(given := value_of(given), str):
        return given
    kind, *numbers = given.split(":")
    if kind in _NUMBERS and len(numbers) == len(_NUMBERS[kind]):
        return {"kind": kind, **dict(zip(_NUMBERS[kind], map(value_of, numbers), strict=True))}
    if not Path(given).is_file():
        raise Error(f"write the features {given!r} as {_FORMS}")
    try:
        read = json.loads(Path(given).read_bytes())
    except ValueError as error:
        raise Error(f"{given} is not JSON: {error}") from None
    return {"kind": "matrix", "rows": read} if isinstance(read, list) else read


def policy_of(text: str | None) -> Any:
    """Read `random`, `optimal`, an action to take everywhere, a row of probabilities, or JSON."""
    if text is None or text in ("random", "optimal"):
        return text
    if isinstance(value := value_of(text), dict):
        return value
    return {"probabilities" if isinstance(value, list) else "actions": value}


def project(
    terminal: Terminal,
    layout: LayoutId,
    features: FeaturesOption = None,
    policy: Annotated[
        str, typer.Option(help="random, optimal, an action, or probabilities such as [0.4,0.6].")
    ] = "random",
    behavior: Annotated[
        str | None, typer.Option(help="The policy that chooses the actions, if it is another.")
    ] = None,
    gamma: Gamma = None,
    max_steps: MaxSteps = None,
    world: Annotated[int | None, typer.Option(help="Which world of a family.")] = None,
) -> None:
    """Show how well features can represent a policy's values, and where TD(0) settles."""
    found = terminal.client.project(
        layout,
        features_of(features),
        policy=policy_of(policy),
        behavior=policy_of(behavior),
        gamma=gamma,
        max_steps=max_steps,
        world=world,
    )
    if terminal.printed_json(found.json):
        return
    rows = [
        ("features", f"{found.n_features:,}"),
        ("√VE of the best weights", wording.number(found.best and found.best.error)),
        ("√VE at TD's fixed point", wording.number(found.fixed_point and found.fixed_point.error)),
        ("TD(0) converges", "yes" if found.stable else "no"),
    ]
    terminal.say(*table(rows), *wording.paragraphs(found.notes))
