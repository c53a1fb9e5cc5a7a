"""Registering `Remote-v0` with Gymnasium, without importing Gymnasium.

`gymnasium.make("gridlab:Remote-v0")` imports `gridlab` and then looks the name up. If `gridlab` was
imported before Gymnasium, that runs no code of ours, so we wait for Gymnasium's own import.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


def register_with_gymnasium() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        sys.meta_path.insert(0, _GymnasiumWatcher())


def _register(gymnasium: ModuleType) -> None:
    if "Remote-v0" not in gymnasium.registry:
        gymnasium.register(
            "Remote-v0",
            entry_point="gridlab.gym:RemoteEnv",
            vector_entry_point="gridlab.gym:RemoteVectorEnv",
        )


class _GymnasiumWatcher:
    """An import finder that finds nothing itself. It adds one call to the loading of Gymnasium."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:  # A loader may serve many modules.
                    _register(module)

            spec.loader.exec_module = load_and_register  # type: ignore[method-assign]
        return spec
