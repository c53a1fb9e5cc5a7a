"""The command that joins a lab."""

import shlex
from typing import Annotated

import typer

from gridlab.cli.terminal import Terminal


def join(
    terminal: Terminal,
    code: Annotated[str, typer.Argument(help="The class's join code, or your personal one.")],
    name: Annotated[
        str | None, typer.Argument(help="Your name, unless the code is a personal one.")
    ] = None,
    student_id: Annotated[
        str | None, typer.Option(help="Your number or e-mail address, as in the gradebook.")
    ] = None,
) -> None:
    """Join a lab, and print your token."""
    url, token = terminal.client.url, terminal.client.join(code, name, student_id)
    if not terminal.printed_json({"url": url, "token": token}):
        quoted = [text.replace("'", "''") for text in (url, token)]
        terminal.say(
            "You have joined. Keep this token: it is shown only once.",
            "",
            "In bash or zsh:",
            f"  export GRIDLAB_URL={shlex.quote(url)} GRIDLAB_TOKEN={shlex.quote(token)}",
            "In PowerShell:",
            "  $env:GRIDLAB_URL='{}'; $env:GRIDLAB_TOKEN='{}'".format(*quoted),
        )
