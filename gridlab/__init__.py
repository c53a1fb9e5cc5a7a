"""The gridlab client. Start with `local()`, `Client` or `gymnasium.make("gridlab:Local-v0")`."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridlab import printing
from gridlab.errors import Error, JobFailed, Refused, Unreachable
from gridlab.local_client import local

if TYPE_CHECKING:
    from gridlab.assignments import Assignment
    from gridlab.client import Client
    from gridlab.jobs import Job
    from gridlab.layouts import Layout
    from gridlab.sessions import Session, VectorSession

__all__ = [
    "Assignment",
    "Client",
    "Error",
    "Job",
    "JobFailed",
    "Layout",
    "Refused",
    "Session",
    "Unreachable",
    "VectorSession",
    "local",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """numpy and httpx load on first use, so that the command starts quickly."""
        if name in __all__:
            return getattr(import_module("gridlab.client"), name)
        raise AttributeError(f"module 'gridlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _register_with_gymnasium() -> None:
    from gymnasium.envs.registration import register, registry

    for name in ("Local", "Remote"):
        module = f"gridlab.gym.{name.lower()}"
        if f"{name}-v0" not in registry:
            # `Local-v0` checks its own calls, and Gymnasium's wrappers would only slow it down.
            wrapped = name == "Remote"
            register(
                f"{name}-v0",
                f"{module}:{name}Env",
                order_enforce=wrapped,
                disable_env_checker=not wrapped,
            )
            # Older versions of `register` refuse this as an argument.
            registry[f"{name}-v0"].vector_entry_point = f"{module}:{name}VectorEnv"


def _is_the_command() -> bool:
    """The command makes no environments, and `serve` must set up numpy before it is loaded."""
    program = Path(sys.argv[0] if sys.argv else "").stem
    return program == "gridlab" or (program == "-m" and "gridlab" in sys.orig_argv)


def _show_unless_interrupted(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    """Ctrl+C prints no traceback, even while the command is still loading."""
    if kind is not KeyboardInterrupt:
        sys.__excepthook__(kind, error, trace)


printing.allow_any_encoding()
if _is_the_command():
    sys.excepthook = _show_unless_interrupted
elif find_spec("gymnasium"):
    _register_with_gymnasium()
