"""The commands for jobs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gridlab.cli import algorithm_wording, job_wording
from gridlab.cli.features import FeaturesOption, features_of
from gridlab.cli.options import (
    Gamma,
    LayoutId,
    MaxSteps,
    change_of,
    merged,
    named,
    step_size_of,
    value_of,
    values_of,
)
from gridlab.cli.terminal import Terminal, table
from gridlab.errors import Error

if TYPE_CHECKING:
    from gridlab.jobs import Job

JobId = Annotated[str, typer.Argument(help="A job's id, or `last` for the newest.")]
_RATE = "A number, or a schedule START:END[:FRACTION]."
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

_FILES = {
    "policy": ("png", "svg", "csv", "txt"),
    "curve": ("png", "svg", "csv"),
    "sweep": ("png", "svg", "csv"),
    "q": ("csv", "npy"),
    "episodes": ("csv", "npy"),
    "runs": ("csv", "npy"),
    "summary": ("csv", "txt"),
}
_FILE_LIST = ", ".join(f"{name}.{'|'.join(formats)}" for name, formats in _FILES.items())


def _found(terminal: Terminal, id: str) -> "Job":
    if id != "last":
        return terminal.client.job(id)
    owner = terminal.client.me().id  # The teacher's list holds the students' jobs too.
    for limit in (20, None):
        for each in terminal.client.jobs(limit=limit):
            if each.owner == owner:
                return each.refresh()
    raise Error("you have no jobs yet; start one with `gridlab train LAYOUT`")


def _show(terminal: Terminal, job: "Job", variant: int | None = None) -> None:
    if not terminal.printed_json(job.json):
        terminal.say(*job_wording.job_lines(job, variant))


def algorithms(
    terminal: Terminal,
    name: Annotated[str | None, typer.Argument(help="One algorithm, with its parameters.")] = None,
) -> None:
    """List the algorithms that the server has, or show one's parameters."""
    known = {each["name"]: each for each in terminal.client.algorithms()}
    if name is None:
        if not terminal.printed_json(list(known.values())):
            terminal.say(*algorithm_wording.list_lines(known.values()))
    elif name not in known:
        raise Error(f"there is no algorithm {name!r}; choose from {', '.join(known)}")
    elif not terminal.printed_json(known[name]):
        terminal.say(*algorithm_wording.algorithm_lines(known[name]))


def train(
    terminal: Terminal,
    layout: LayoutId,
    algorithm: Annotated[
        str | None, typer.Option(help="One of `gridlab algorithms`. By default, q_learning.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="By default, 500.")] = None,
    total_steps: Annotated[int | None, typer.Option(help="Instead of --episodes.")] = None,
    alpha: Annotated[str | None, typer.Option(help=f"{_RATE} Or visits[:POWER].")] = None,
    epsilon: Annotated[str | None, typer.Option(help=_RATE)] = None,
    features: FeaturesOption = None,
    gamma: Gamma = None,
    max_steps: MaxSteps = None,
    seed: Annotated[int | None, typer.Option(help="By default, a random one.")] = None,
    runs: Annotated[int | None, typer.Option(help="Runs of each variant.")] = None,
    world: Annotated[
        int | None, typer.Option(help="One world of a family. By default, each run has its own.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="A label of your own.")] = None,
    metrics: Annotated[
        str | None, typer.Option(metavar="A,B", help="More curves, such as regrets,gaps,errors.")
    ] = None,
    change: Annotated[
        list[str] | None,
        typer.Option(metavar="STEPS:LAYOUT", help="Change the world during each run. Repeatable."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Any parameter that `gridlab algorithms NAME` shows. Repeatable.",
        ),
    ] = None,
    sweep: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B", help="Values to try. Repeatable.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="While it waits, Ctrl-C cancels the job.")] = True,
) -> None:
    """Train an agent, then show its policy, summary and curve."""
    given = {
        "layout": layout,
        "algorithm": algorithm,
        "episodes": episodes,
        "total_steps": total_steps,
        "alpha": alpha and value_of(alpha),
        "epsilon": epsilon and value_of(epsilon),
        "features": features and features_of(features),
        "gamma": gamma,
        "max_steps": max_steps,
        "seed": seed,
        "runs": runs,
        "world": world,
        "name": name,
        "metrics": metrics and values_of(metrics),
        "changes": [change_of(text) for text in change] if change else None,
        "sweep": {each: values_of(text) for each, text in named(sweep).items()} or None,
    }
    spec = merged(given, settings)
    if "alpha" in spec:
        spec["alpha"] = step_size_of(spec["alpha"])
    if sweep and "alpha" in spec["sweep"]:
        spec["sweep"]["alpha"] = list(map(step_size_of, spec["sweep"]["alpha"]))
    if sweep and "features" in spec["sweep"]:
        spec["sweep"]["features"] = list(map(features_of, spec["sweep"]["features"]))
    _show(terminal, terminal.client.train(**spec) if wait else terminal.client.submit(**spec))


def jobs(
    terminal: Terminal,
    status: Annotated[Status | None, typer.Option(help="Only those with this status.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="At most this many, or 0 for all.")] = 20,
) -> None:
    """List jobs, newest first."""
    found = terminal.client.jobs(status, limit or None)
    if not terminal.printed_json([each.json for each in found]):
        heading = ("id", "status", "started", "layout", "about")
        terminal.say(*table([heading, *map(job_wording.job_row, found)], heading=True, prose=True))


def job(
    terminal: Terminal,
    job: JobId,
    variant: Annotated[int | None, typer.Option(help="One variant of a sweep, in full.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for it to succeed.")] = False,
) -> None:
    """Show a job's policy, summary and curve."""
    found = _found(terminal, job)
    _show(terminal, found.wait() if wait else found, variant)


def cancel(terminal: Terminal, job: JobId) -> None:
    """Stop a job, and keep its results so far."""
    found = _found(terminal, job).cancel()
    if not terminal.printed_json(found.json):
        terminal.say(f"Job {found.id}: {job_wording.status(found)}.")


def export(
    terminal: Terminal,
    job: JobId,
    result: Annotated[str, typer.Argument(help=f"One of {_FILE_LIST}.")],
    to: Annotated[Path | None, typer.Option(help="A file or folder. By default, here.")] = None,
    variant: Annotated[int | None, typer.Option(help="A sweep's variant, counted from 0.")] = None,
    run: Annotated[int | None, typer.Option(help="A run, counted from 0.")] = None,
    at: Annotated[int | None, typer.Option(help="The episode, or step, of a snapshot.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The episodes or Q-tables of every run.")
    ] = False,
    x: Annotated[str | None, typer.Option("--x", help="For a sweep, the parameter.")] = None,
    y: Annotated[str | None, typer.Option("--y", help="For a sweep, the statistic.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Such as window=50 or ymin=-100. Repeatable."
        ),
    ] = None,
) -> None:
    """Write one of a job's results to a file."""
    name, _, format = result.partition(".")
    if format not in _FILES.get(name, ()):
        raise Error(f"a job has no result {result!r}; choose from {_FILE_LIST}")
    given = {"variant": variant, "run": run, "at": at, "all": everything or None, "x": x, "y": y}
    query = merged(given, settings)
    found = _found(terminal, job)
    file = found.export(result, to, **query)
    complete = found.status == "succeeded"
    if not terminal.printed_json({"file": str(file), "complete": complete}):
        partial = "" if complete else f" It is partial: the job is {job_wording.status(found)}."
        terminal.say(f"Wrote {file}.{partial}")


def delete(
    terminal: Terminal,
    kind: Annotated[Literal["job", "layout", "session", "assignment"], typer.Argument()],
    id: Annotated[str, typer.Argument(help="Its id.")],
) -> None:
    """Delete a job, a layout, a session or an assignment. This cannot be undone."""
    getattr(terminal.client, kind)(id).delete()
    if not terminal.printed_json({"deleted": id}):
        terminal.say(f"Deleted {kind} {id}.")
