"""Copying a user's class, as it is at this moment, to another process of the same user."""

import inspect
import io
import marshal
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from rlcore.learning.declared import is_users
from rlcore.refusal import Refusal

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# Python makes these members of a class again.
_REMADE = {"__dict__", "__weakref__", "_abc_impl", "__annotate_func__", "__annotations_cache__"}


def pickled(code: type, name: str) -> bytes:
    """The class under this name, with the present values of the globals that it reads."""
    file = io.BytesIO()
    with ExitStack() as undo:
        # The other process would import an old or a newer version of these, or not find them.
        modules = [sys.modules.get(each.__module__) for each in _users_classes(code)]
        for module in [*modules, *filter(_is_users_module, list(sys.modules.values()))]:
            if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(file, code, name).dump(code)
        except Exception as error:
            detail = f"{code.__name__} refers to something that cannot be copied: {error}"
            raise Refusal("bad_learner", detail) from None
    return file.getvalue()


def _users_classes(code: type) -> list[type]:
    bases = filter(is_users, code.__mro__)
    return [each for each in bases if each.__module__ not in sys.stdlib_module_names]


def _is_users_module(module: ModuleType) -> bool:
    members = vars(module) if type(module) is ModuleType else {}
    file, name = str(members.get("__file__")), members.get("__name__", "")
    return (
        file.endswith(".py")
        and sys.modules.get(name) is module
        and name.partition(".")[0] not in ("rlcore", "gridlab")
        and not file.startswith(_STANDARD_LIBRARY)
        and not {"site-packages", "dist-packages"} & set(Path(file).parts)
    )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle alone would change an earlier copy of the class, which a job may be running."""

    def __init__(self, file: io.BytesIO, code: type, name: str) -> None:
        super().__init__(file)
        self._names = {each: each.__name__ for each in _users_classes(code)}
        self._names[code] = name

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops its file's name, which errors show.
            return marshal.loads, (marshal.dumps(value, 2),)  # Later versions vary between calls.
        if not (isinstance(value, type) and value in self._names):
            return super().reducer_override(value)
        members = {name: each for name, each in vars(value).items() if name not in _REMADE}
        # Annotations that are text can be evaluated only here, where their module is.
        members["__annotations__"] = inspect.get_annotations(value, eval_str=True)
        empty = (self._names[value], value.__bases__, {"__module__": value.__module__})
        return type(value), empty, members, None, None, _set_members


def _set_members(code: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(code, name, member)
