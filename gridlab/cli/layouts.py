"""The commands for layouts and for the exact answers about them."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gridlab.cli import wording
from gridlab.cli.options import Gamma, LayoutId, MaxSteps, Save
from gridlab.cli.terminal import Terminal, table
from gridlab.errors import Error

Cell = Annotated[
    str | None, typer.Option(metavar="ROW,COLUMN", help="For a map that does not mark it.")
]
World = Annotated[int | None, typer.Option(help="Which world of a family. By default, 0.")]
Form = Annotated[
    Literal["q", "probabilities", "actions", "values", "q_by_position", "probabilities_by_position"]
    | None,
    typer.Option("--as", help="What the file holds, if that is ambiguous."),
]


def layouts(terminal: Terminal) -> None:
    """List the layouts."""
    found = terminal.client.layouts()
    if not terminal.printed_json([layout.json for layout in found]):
        rows = [(each.id, wording.size(each), wording.caption(each)) for each in found]
        terminal.say(*table([("id", "size", "about"), *rows], heading=True, prose=True))


def show(terminal: Terminal, layout: LayoutId, world: World = None) -> None:
    """Show a layout's grid and rules."""
    found = terminal.client.layout(layout, world)
    if not terminal.printed_json(found.json):
        terminal.say(*wording.layout_lines(found))


def add(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(help="A map, or a table in CSV or JSON.")],
    name: Annotated[str | None, typer.Option(help="By default, the map's title.")] = None,
    base: Annotated[str | None, typer.Option(help="A layout that supplies the rules.")] = None,
    legend: Annotated[str | None, typer.Option(help="Symbols, as in 1:wall,5:goal=5.")] = None,
    start: Cell = None,
    goal: Cell = None,
    columns: Annotated[
        str | None, typer.Option(help="A table's columns, as in state:before,reward:profit.")
    ] = None,
    gamma: Annotated[float | None, typer.Option(help="The layout's discount.")] = None,
    format: Annotated[
        Literal["text", "csv", "json", "pacman", "movingai", "transitions"] | None,
        typer.Option(help="Needed only if the content is ambiguous."),
    ] = None,
) -> None:
    """Store a map file or a table file as a layout, and show how it was read."""
    added = terminal.client.import_map(
        file,
        format=format,
        name=name,
        base=base,
        legend=legend,
        start=start,
        goal=goal,
        columns=columns,
        gamma=gamma,
    )
    if not terminal.printed_json(added.json):
        terminal.say(*wording.layout_lines(added))


def share(
    terminal: Terminal,
    layout: LayoutId,
    stop: Annotated[bool, typer.Option("--stop", help="Make it private again.")] = False,
) -> None:
    """For the teacher: let students read a layout."""
    changed = terminal.client.layout(layout).share(not stop)
    if not terminal.printed_json(changed.json):
        terminal.say(f"{changed.id} is {'shared' if changed.shared else 'private'}.")


def solve(
    terminal: Terminal,
    layout: LayoutId,
    gamma: Gamma = None,
    save: Save = None,
    world: World = None,
) -> None:
    """Show a layout's optimal policy, and what it is worth."""
    report = terminal.client.evaluate(layout, "optimal", gamma=gamma, world=world)
    solution = terminal.client.solve(layout, gamma, world=world)  # It shows ties too.
    if save:
        solution.save(save)
    if not terminal.printed_json(report.json):
        rows = (
            solution.text().splitlines()
            if report.arrows or terminal.client.layout(layout).grid
            else []
        )
        terminal.say(*wording.report_lines(report, rows))


def evaluate(
    terminal: Terminal,
    layout: LayoutId,
    policy: Annotated[
        str,
        typer.Argument(
            help="A Q-table or policy in a JSON, CSV or .npy file; or random, optimal, "
            "or the name of an action to take everywhere."
        ),
    ],
    form: Form = None,
    gamma: Gamma = None,
    max_steps: MaxSteps = None,
    save: Save = None,
    world: World = None,
) -> None:
    """Grade a policy or a Q-table exactly, and list its mistakes."""
    found = terminal.client.layout(layout, world)
    given: dict[str, Any]
    if policy in ("random", "optimal"):
        given = {"policy": policy}
    elif policy in found.action_names:
        given = {"actions": policy}
    elif Path(policy).exists():
        given = {"file": policy, "form": form}
    else:
        words = ", ".join(["random", "optimal", *found.action_names[:10]])
        raise Error(f"there is no file {policy}; give a file, or one of: {words}")
    report = terminal.client.evaluate(found, gamma=gamma, max_steps=max_steps, **given)
    if save:
        report.save(save)
    if not terminal.printed_json(report.json):
        rows = report.text().splitlines() if found.grid and not report.arrows else None
        terminal.say(
            *wording.report_lines(report, rows), *wording.mistake_lines(report, found.action_names)
        )
