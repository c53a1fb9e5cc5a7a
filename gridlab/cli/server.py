"""The commands that run a server or work on its data folder. Only these import `app`."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.settings import Settings

Data = Annotated[Path | None, typer.Option(help="The data folder. By default, your own.")]


@contextmanager
def _settings(**options: object) -> Iterator["Settings"]:
    """The options that were given, over the `GRIDLAB_*` variables."""
    from pydantic import ValidationError

    from app.errors import StartError
    from app.settings import Settings

    try:
        given = {name: value for name, value in options.items() if value is not None}
        try:
            settings = Settings(**given)  # type: ignore[arg-type]
        except ValidationError as error:
            fault = error.errors()[0]
            raise StartError(f"GRIDLAB_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
        yield settings
    except StartError as error:
        typer.echo(f"gridlab: {error}", err=True)
        raise typer.Exit(1) from None


def serve(
    host: Annotated[str | None, typer.Option(help="By default, 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="By default, 8000.")] = None,
    data: Data = None,
    lab: Annotated[bool, typer.Option("--lab", help="Need tokens, even on loopback.")] = False,
    learners: Annotated[Path | None, typer.Option(help="A file with your own learners.")] = None,
) -> None:
    """Start the server. On any address but loopback it is a lab, and needs tokens."""
    # The server spreads work over the cores itself; BLAS's own threads would only compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with _settings(host=host, port=port, data=data, lab=lab or None, learners=learners) as settings:
        gc.disable()  # Collecting during these imports would be a fifth of the start.
        import app.serve

        gc.freeze()  # And no later collection need pause the event loop to look at them.
        gc.enable()
        app.serve.serve(settings)


def backup(file: Annotated[Path, typer.Argument(help="A new file.")], data: Data = None) -> None:
    """Copy the database to a file, even while the server runs."""
    with _settings(data=data) as settings:
        from app.storage.backup import back_up
        from app.storage.database import FILE_NAME

        back_up(settings.data, file)
    typer.echo(f"Wrote {file}. To restore it, copy it into an empty data folder as {FILE_NAME}.")


def teacher_token(data: Data = None) -> None:
    """Make a new token for the teacher, and print it. The old one stops working."""
    with _settings(data=data) as settings:
        from app.access import tokens
        from app.errors import StartError
        from app.storage.database import existing_file

        if settings.teacher_token is not None:
            raise StartError("GRIDLAB_TEACHER_TOKEN sets the token; change it there, and restart")
        existing_file(settings.data)
        tokens.set_teacher_token(settings.data, token := tokens.new_token())
    typer.echo(token)
