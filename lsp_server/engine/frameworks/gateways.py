"""WSGI's `environ` and ASGI's `scope`: dicts in which only some keys are the client's."""

from functools import lru_cache

from lsp_server.engine.frameworks.shapes import Described
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.program import Program, functions_of
from lsp_server.engine.resolve.routes.conventions import MAPPING, is_untrusted_key, keys_named
from lsp_server.engine.resolve.symbols import Unit


def mapping(program: Program, unit: Unit, kind: str, *, is_passed_on: bool) -> Described:
    """Any header may have a key. In a dict that helpers get too, those that the file or a row names."""
    keys = set(keys_named(program, unit, kind))
    if is_passed_on:
        keys.update(_keys_in_rows(program.library, kind))
        for name in functions_of(program, unit.path):
            keys.update(keys_named(program, Unit(unit.path, name), kind))
    return Described(kind.removesuffix(MAPPING), tuple(sorted(keys)))


@lru_cache(maxsize=32)
def _keys_in_rows(library: Library, kind: str) -> list[str]:
    names = library.request_members
    return [name for name in names if name.isidentifier() and is_untrusted_key(library, kind, name)]
