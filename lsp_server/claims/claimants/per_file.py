"""Remembering what was worked out from a file's text, for as long as that text is in use."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from lsp_server.workspace.snapshot import SourceFile

_Rest = ParamSpec("_Rest")
_Value = TypeVar("_Value")


def per_file(
    function: Callable[Concatenate[SourceFile, _Rest], _Value],
) -> Callable[Concatenate[SourceFile, _Rest], _Value]:
    """An LRU cache would keep every saved version of a file alive. The value must not refer to the file."""
    known: WeakKeyDictionary[SourceFile, dict[Hashable, _Value]] = WeakKeyDictionary()

    @wraps(function)
    def remembered(source: SourceFile, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Value:
        values, key = known.setdefault(source, {}), (*rest, *named.items())
        if key not in values:
            values[key] = function(source, *rest, **named)
        return values[key]

    return remembered
