"""The gridlab client. `Client` is the way in; `gymnasium.make("gridlab:Remote-v0")` is another."""

from importlib import import_module
from typing import TYPE_CHECKING

from gridlab.errors import Error, JobFailed, Refused, Unreachable
from gridlab.registration import register_with_gymnasium

if TYPE_CHECKING:
    from gridlab.client import Client
    from gridlab.jobs import Job
    from gridlab.layouts import Layout
    from gridlab.sessions import Session, VectorSession

__all__ = [
    "Client",
    "Error",
    "Job",
    "JobFailed",
    "Layout",
    "Refused",
    "Session",
    "Unreachable",
    "VectorSession",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """numpy and httpx load on first use, so that the command starts quickly."""
        if name in __all__:
            return getattr(import_module("gridlab.client"), name)
        raise AttributeError(f"module 'gridlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


register_with_gymnasium()
