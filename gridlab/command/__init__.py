"""The `gridlab` command."""

import typer

from gridlab.command import server

command = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for function in (server.serve, server.backup, server.teacher_token):
    command.command()(function)


def main() -> None:
    command(prog_name="gridlab")
