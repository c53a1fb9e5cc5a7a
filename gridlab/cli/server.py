"""The commands that run a server or work on its data folder. Only these import `app`."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from gridlab.import_path import own_packages_first

if TYPE_CHECKING:
    from app.settings import Settings

Data = Annotated[Path | None, typer.Option(help="The data folder. By default, your own.")]


def _exit_at_once(*_signal: object) -> NoReturn:
    """Python's usual exit would wait for a thread that is compiling, which cannot be stopped."""
    os._exit(0)


@contextmanager
def _settings(**options: object) -> Iterator["Settings"]:
    """The options that were given, over the `GRIDLAB_*` variables."""
    sys.path[:] = own_packages_first()  # Worker processes are given the same path.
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
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _exit_at_once)  # uvicorn takes over once there is something to save.
    # The server spreads work over the cores itself; BLAS's own threads would only compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with _settings(host=host, port=port, data=data, lab=lab or None, learners=learners) as settings:
        gc.disable()  # Collecting garbage during these imports would take a fifth of startup.
        import app.serve

        gc.freeze()  # Later collections then skip these objects, so their pauses are short.
        gc.enable()
        app.serve.serve(settings)
    _exit_at_once()


def backup(file: Annotated[Path, typer.Argument(help="A new file.")], data: Data = None) -> None:
    """Copy the database to a file, even while the server runs."""
    with _settings(data=data) as settings:
        from app.storage.backup import back_up

        back_up(settings.data, file)
    typer.echo(f"Wrote {file}. `gridlab restore` puts it back.")


def restore(file: Annotated[Path, typer.Argument(help="A backup.")], data: Data = None) -> None:
    """Replace the database with a backup. Stop the server first. The old database is kept."""
    with _settings(data=data) as settings:
        from app.storage import backup

        replaced = backup.restore(settings.data, file)
    typer.echo(f"Restored {file}." + (f" The old database is in {replaced}." if replaced else ""))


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
