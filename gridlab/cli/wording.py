"""Layouts and policies, as lines for a terminal."""

import sys
import textwrap
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import typer

from gridlab.cli.terminal import Styled, columns, inert, table

if TYPE_CHECKING:
    from gridlab.layouts import Layout
    from gridlab.responses import Policy

_MOST_MISTAKES = 5
_MOST_ROWS = 100


def number(value: float | None, digits: int = 6) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0:.{digits}g}"


def share(value: float | None) -> str:
    """A percentage, with enough digits that a value near 0 or 100 is not rounded to it."""
    if value is None:
        return "-"
    return f"{100 * value:.{7 if value > 0.999 else 3}g}%"


def paragraphs(texts: Iterable[str]) -> list[str]:
    width = min(columns() - 1, 100)
    return [line for text in dict.fromkeys(texts) for line in ["", *textwrap.wrap(text, width)]]


def size(layout: "Layout") -> str:
    return (
        f"{layout.height}×{layout.width}"
        if layout.height and layout.height * layout.width == layout.n_states
        else f"{layout.n_states:,} states"
    )


def caption(layout: "Layout") -> str:
    return (layout.description if layout.name in (None, layout.id) else layout.name) or ""


def grid_lines(rows: list[str], path: Collection[int] = ()) -> list[str]:
    """The cells, spaced out if there is room, with the path in colour."""
    height, width = len(rows), len(rows[0])
    if sys.stdout.isatty() and (width + 2 > columns() or height > _MOST_ROWS):
        return [f"({height}×{width} cells do not fit here; send the output to a file)"]
    gap = " " if 2 * width + 1 <= columns() else ""
    lines: list[str] = []
    for r, row in enumerate(rows):
        cells = (
            typer.style(mark, fg="green", bold=True) if r * width + c in path else mark
            for c, mark in enumerate(map(inert, row))
        )
        lines.append(Styled("  " + gap.join(cells)))
    return lines


def _numbered(names: list[str]) -> str:
    """The first few names, each after its number."""
    more = f", … ({len(names):,} in all)" if len(names) > 12 else ""
    return ", ".join(f"{at} {name}" for at, name in enumerate(names[:12])) + more


def layout_lines(layout: "Layout") -> list[str]:
    name = "" if layout.name in (None, layout.id) else f"  {layout.name}"
    lines = [f"{layout.id}{name}  ({size(layout)})", *paragraphs([layout.description or ""])[1:]]
    rules = [("actions", _numbered(layout.action_names))]
    if layout.family:
        numbers = (f"{name} {value}" for name, value in layout.family.items() if name != "kind")
        rules += [("family", ", ".join([layout.family["kind"], *numbers]))]
        rules += [("world", str(layout.world))]
    rules += [("states", _numbered(layout.state_names))] if layout.state_names else []
    if layout.grid and layout.tiles:
        lines += ["", *grid_lines(layout.grid)]
        present = set().union(*layout.grid)
        adds = "adds" if layout.tile_reward == "add" else "pays"
        for symbol, tile in layout.tiles.items():
            pays = "" if tile["reward"] is None else f", {adds} {number(tile['reward'])}"
            leads = f", leads to {tile['to']}" if tile["to"] else ""
            opens = f", opened by {tile['key']}" if "key" in tile else ""
            rules += [(symbol, tile["kind"] + pays + leads + opens)] * (symbol in present)
        if layout.tile_reward == "exit":
            rules += [("exit", "a goal or a trap pays for any action in it, and then ends")]
        rules += [("step", number(layout.step_reward)), ("bump", number(layout.bump_reward))]
        forces = {"slip": layout.slip, "gust": layout.gust}
        rules += [(force, number(value)) for force, value in forces.items() if value]
        rules += [("wind", " ".join(map(str, layout.wind)))] if layout.wind else []
    rules += [("noise", number(layout.reward_noise))] if layout.reward_noise else []
    rules += [("horizon", f"{layout.horizon:,}")] if layout.horizon else []
    cap = f"{layout.max_steps:,}" if layout.max_steps else "none"
    return [*lines, "", *table([*rules, ("step cap", cap), ("γ", number(layout.gamma))])]


def policy_lines(policy: "Policy", arrows: list[str] | None = None) -> list[str]:
    """The policy's arrows, or else the given ones, and its grade."""
    graded = policy.evaluation
    cap = f", at most {graded.max_steps:,} steps" if graded.max_steps else ""
    verdict = ("yes" if graded.optimal else "no", "")
    if graded.optimal_value is None:
        verdict = (number(None), "there is no optimum to compare with")
    rows = [
        ("optimal", *verdict),
        ("value", number(graded.value), f"from the start, γ = {number(graded.gamma)}"),
    ]
    if not graded.optimal and graded.optimal_value is not None:
        rows.append(("gap", number(graded.gap), f"below the best, {number(graded.optimal_value)}"))
    rows += [
        ("return", number(graded.expected_return), f"expected in one episode{cap}"),
        ("length", number(graded.expected_length), ""),
    ]
    if graded.success_rate is not None:
        rows.append(("success", share(graded.success_rate), ""))
    steps = f"{len(policy.path) - 1:,} steps" if len(policy.path) else "never ends"
    arrows = arrows or policy.arrows
    if policy.arrows and len(arrows[0]) == len(policy.arrows[0]):  # Otherwise they are laid out.
        arrows = grid_lines(arrows, set(policy.path.tolist()))
    return [*arrows, ""] * bool(arrows) + table([*rows, ("path", steps, "")])


def report_lines(report: "Policy", arrows: list[str] | None = None) -> list[str]:
    if (found := report.prediction) is not None:
        grade = (
            f"The values have an error (√VE) of {number(found.error, 3)}, and the best constant "
            f"has {number(found.constant_error, 3)}. Score: {number(found.score, 3)}."
        )
        return paragraphs([grade, *report.notes])
    return policy_lines(report, arrows) + paragraphs([*report.notes, *report.evaluation.notes])


def mistake_lines(report: "Policy", names: list[str]) -> list[str]:
    if not report.mistakes or report.prediction is not None:
        return []
    rows = [
        (
            str(mistake.cell if report.arrows else mistake.name),
            names[mistake.action] + " (in a loop)" * mistake.in_loop,
            " or ".join(names[action] for action in mistake.best_actions),
            number(mistake.cost, 3),
        )
        for mistake in report.mistakes[:_MOST_MISTAKES]
    ]
    rest = report.mistake_count - len(rows)
    lines = table([("mistake at", "takes", "best", "cost"), *rows], heading=True)
    lines += [f"and {rest:,} more"] * (rest > 0)
    if not report.reached_mistakes:
        lines.append("From the start, the policy never reaches these states, so they cost nothing.")
    return ["", *lines]
