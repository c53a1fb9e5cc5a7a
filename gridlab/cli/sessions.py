"""The commands for sessions, in which the user's own agent learns."""

from pathlib import Path
from typing import Annotated

import typer

from gridlab.cli import wording
from gridlab.cli.layouts import Form
from gridlab.cli.terminal import Terminal, table

SessionId = Annotated[str, typer.Argument(help="A session's id, as `gridlab sessions` lists them.")]


def sessions(
    terminal: Terminal, limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 20
) -> None:
    """List the sessions, newest first."""
    found = terminal.client.sessions(limit)
    if not terminal.printed_json([session.json for session in found]):
        rows = [
            (each.id, each.layout or "hidden", f"{each.episodes:,}", each.name or "")
            for each in found
        ]
        terminal.say(*table([("id", "layout", "episodes", "name"), *rows], heading=True))


def diagnose(
    terminal: Terminal,
    session: SessionId,
    save: Annotated[
        Path | None, typer.Option(help="Also write a heat map of visits to a .png or .svg file.")
    ] = None,
) -> None:
    """Show what a session's steps say about your agent."""
    diagnosis = terminal.client.session(session).diagnosis()
    if save:
        diagnosis.save(save)
    if not terminal.printed_json(diagnosis.json):
        summary, *findings = str(diagnosis).splitlines()
        terminal.say(summary, *wording.paragraphs(findings))


def snapshot(
    terminal: Terminal,
    session: SessionId,
    file: Annotated[Path, typer.Argument(help="A Q-table or policy in a JSON, CSV or .npy file.")],
    form: Form = None,
) -> None:
    """Grade your agent's Q-table or policy, and keep it with the session."""
    found = terminal.client.session(session)
    report = found.snapshot(file=file, form=form)
    if not terminal.printed_json(report.json):
        mistakes = wording.mistake_lines(report, found.action_space.names)
        terminal.say(f"After {report.at:,} episodes:", *wording.report_lines(report), *mistakes)
