"""The `gridlab` command. Its modules import what is slow to load only when a command runs."""

import io
import sys
from typing import Annotated

import typer

from gridlab.cli import assignments, classroom, features, jobs, lab, layouts, server, sessions
from gridlab.cli.terminal import with_terminal

command = typer.Typer(
    help="Tabular reinforcement learning with exact answers. Start with `gridlab serve`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Loading rich would double the time that --help takes.
)
command.command()(server.serve)
for remote in (
    layouts.layouts,
    layouts.show,
    layouts.add,
    layouts.share,
    layouts.solve,
    layouts.evaluate,
    features.project,
    sessions.sessions,
    sessions.diagnose,
    sessions.snapshot,
    jobs.algorithms,
    jobs.train,
    jobs.jobs,
    jobs.job,
    jobs.cancel,
    jobs.export,
    jobs.delete,
    lab.join,
):
    command.command()(with_terminal(remote))
command.add_typer(assignments.commands, name="assignment")
command.add_typer(classroom.commands, name="class")
command.command()(server.backup)
command.command()(server.restore)
command.command()(server.teacher_token)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("gridlab", version("gridlab"))
        raise typer.Exit


@command.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a pipe's encoding has no arrows.
            stream.reconfigure(encoding="utf-8")
    command(prog_name="gridlab")
