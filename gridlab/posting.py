"""Posting a job whose fields may hold layouts in any form, and the user's own classes."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from gridlab.connection import Connection
from gridlab.errors import Error
from gridlab.jobs import Job
from gridlab.layouts import AnyLayout, layout_id, world_for

_NO_CODE = (
    "a server takes no code: train your class with `gridlab.local()`, or start the server with "
    "`--learners FILE` and give the learner's name"
)


def post_job(connection: Connection, layout: AnyLayout, spec: dict[str, Any], wait: float) -> Job:
    """If this is interrupted, the job is cancelled as soon as its id is known."""
    fields = {"layout": layout_id(connection, layout), **spec}
    if (world := world_for(layout)) is not None:
        fields.setdefault("world", world)
    if changes := spec.get("changes"):
        fields["changes"] = _changed(changes, "layout", lambda each: layout_id(connection, each))
    thread = ThreadPoolExecutor(1)
    posting = thread.submit(_post, connection, fields, wait)
    thread.shutdown(wait=False)
    try:
        return posting.result()
    except KeyboardInterrupt:
        posting.add_done_callback(lambda done: done.exception() or done.result().cancel())
        raise


def _post(connection: Connection, fields: dict[str, Any], wait: float) -> Job:
    server, names = connection.private, dict[type, str]()

    def named(algorithm: Any) -> Any:
        if isinstance(algorithm, list | tuple):
            return list(map(named, algorithm))
        if hasattr(type(algorithm), "final_policy"):
            raise Error(f"give the class itself, `{type(algorithm).__name__}`, without `()`")
        if not isinstance(algorithm, type):
            return algorithm
        if server is None:
            raise Error(_NO_CODE)
        if not names:
            held.enter_context(server.lock)
        if algorithm not in names:
            names[algorithm] = server.define(algorithm, names)
        return names[algorithm]

    with ExitStack() as held:
        fields = _changed(fields, "algorithm", named)
        if "sweep" in fields:
            fields["sweep"] = _changed(fields["sweep"], "algorithm", named)
        return Job.create(connection, fields, wait=wait)


def _changed(objects: Any, field: str, change: Callable[[Any], Any]) -> Any:
    """A copy of one object or of a list of them, with this field changed."""
    if isinstance(objects, list | tuple):
        return [_changed(each, field, change) for each in objects]
    if isinstance(objects, Mapping) and field in objects:
        return {**objects, field: change(objects[field])}
    return objects
