"""Which files import a file, with an `import` statement or by its dotted name in a string."""

import re
from collections.abc import Iterator

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.imports import body_of, imported_name, resolve_module
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program, imported_modules, instructions_of
from lsp_server.engine.resolve.symbols import Namespace

# As in `include("shop.urls")` or `"shop.wsgi:application"`. One word alone is too often something else.
_DOTTED = re.compile(r"(\w+(?:\.\w+)+)(?::\w+)?|(\w+):\w+")


class Importers:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.index = NameIndex(program, _imported_words)

    def __call__(self, path: str) -> list[str]:
        return [one for one in self.index.having([_last_name(path)]) if _imports(self._program, one, path)]


def _last_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


@remembered(persistent=True)
def _imported_words(program: Program, path: str) -> frozenset[str]:
    return frozenset(word for name in _dotted_names(program, path) for word in name.split("."))


@remembered(persistent=True)
def _imports(program: Program, importer: str, path: str) -> bool:
    """To import a module also runs the packages around it."""
    word = _last_name(path)
    for name in _dotted_names(program, importer):
        parts = name.split(".")
        for end in (position + 1 for position, part in enumerate(parts) if part == word):
            module = resolve_module(program, importer, ".".join(parts[:end]))
            if isinstance(module, Namespace) and (body := body_of(program, module)) and body.path == path:
                return True
    return False


def _dotted_names(program: Program, path: str) -> Iterator[str]:
    yield from imported_modules(program, path)
    for one in instructions_of(program, path):
        if type(text := one.value) is not str:
            continue
        if one.op is Op.IMPORT:
            yield imported_name(one)
        elif one.op is Op.CONSTANT and (dotted := _DOTTED.fullmatch(text)):
            yield dotted[1] or dotted[2]
