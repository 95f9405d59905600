"""Pickles that hold only data: plain built-in values, and the engine's own data classes."""

import dataclasses
import io
import pickle
from collections import defaultdict
from collections.abc import Callable
from enum import Enum
from functools import cache
from importlib import import_module
from operator import attrgetter, methodcaller
from typing import Any

from msgspec import Struct

_PACKAGES = ("lsp_server.engine.", "lsp_server.contracts.")
_PROTOCOL = 5
_PLAIN_TYPES = (bool, int, float, complex, str, bytes, tuple, list, set, frozenset, dict, defaultdict, range)
_OTHERS: dict[tuple[str, str], object] = {
    **{(kind.__module__, kind.__name__): kind for kind in _PLAIN_TYPES},
    # Pickle spells the type of None as `type(None)`. With more arguments, `type` would make a class.
    ("builtins", "type"): lambda value: type(value),
}


class Unreadable(BaseException):
    """Stored data that cannot be decoded. It is no `Exception`, since no query may take it for its own."""


def dumps(value: object) -> bytes:
    """Raises `pickle.PicklingError` for an object that `loads` would refuse."""
    file = io.BytesIO()
    _Pickler(file, _PROTOCOL).dump(value)
    return file.getvalue()


def loads(content: bytes) -> Any:
    try:
        return _Unpickler(io.BytesIO(content)).load()
    except RecursionError:
        raise
    except Exception as error:
        raise Unreadable(repr(error)) from error


@cache
def own_global(module: str, name: str) -> Any:
    """None unless the module is the engine's, and itself defines that name."""
    found: Any = import_module(module) if f"{module}.".startswith(_PACKAGES) else None
    for part in name.split("."):
        found = getattr(found, part, None)
    return found if getattr(found, "__module__", None) == module else None


def _is_data_class(kind: object) -> bool:
    return isinstance(kind, type) and (
        issubclass(kind, Struct | Enum | tuple) or dataclasses.is_dataclass(kind)
    )


class _Reducers(dict[type, Callable[[Any], Any]]):
    """By class, so that each is checked once. Structs and NamedTuples skip pickle's slower general way."""

    def __missing__(self, kind: type) -> Callable[[Any], Any]:
        reduce: Callable[[Any], Any]
        if issubclass(kind, type):
            reduce = attrgetter("__qualname__")
        elif kind in _PLAIN_TYPES:
            reduce = methodcaller("__reduce_ex__", _PROTOCOL)
        elif not _is_data_class(kind) or own_global(kind.__module__, kind.__qualname__) is not kind:
            raise pickle.PicklingError(f"{kind.__qualname__} is not one of the engine's data classes")
        elif issubclass(kind, Struct):
            reduce = kind.__reduce__
        elif issubclass(kind, Enum):
            reduce = lambda member: (kind, (member.value,))  # noqa: E731
        elif hasattr(kind, "_fields"):
            reduce = lambda fields: (kind, fields[:])  # noqa: E731
        else:
            reduce = methodcaller("__reduce_ex__", _PROTOCOL)
        self[kind] = reduce
        return reduce


class _Pickler(pickle.Pickler):
    dispatch_table = _Reducers()


class _Unpickler(pickle.Unpickler):
    @staticmethod
    @cache
    def find_class(module: str, name: str) -> Any:
        if (module, name) in _OTHERS:
            return _OTHERS[module, name]
        found = own_global(module, name)
        # A query may be another's argument. It can do nothing without a program.
        if not (_is_data_class(found) or hasattr(found, "query")):
            raise pickle.UnpicklingError(f"{module}.{name} is not one of the engine's data classes")
        return found
