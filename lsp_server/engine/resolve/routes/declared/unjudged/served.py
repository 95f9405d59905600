"""What a file says about such routes."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from lsp_server.engine.resolve.program import Program, functions_of
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.routes.registrations import Registration, registrations_in
from lsp_server.engine.resolve.routes.sites import sites_in
from lsp_server.engine.resolve.routes.values import Place
from lsp_server.engine.resolve.symbols import Unit


class Served(NamedTuple):
    methods: tuple[str, ...]
    path: str | None
    handler: Unit
    view_class: Unit | None
    place: Place
    route_name: str | None = None
    """That of the pattern which gives the path."""
    is_fallback: bool = False
    """It counts only if nothing else serves this handler."""


class Pattern(NamedTuple):
    name: str
    path: str | None
    methods: tuple[str, ...]


class Site(NamedTuple):
    evaluator: Evaluator
    position: int
    name: str

    @property
    def place(self) -> Place:
        return self.evaluator.unit, self.position


def calls_named(program: Program, path: str, wanted: Container[str]) -> Iterator[Site]:
    """By their last names. A call in a loop comes once for each round."""
    for key, body in functions_of(program, path).items():
        evaluator, code = Evaluator(program, Unit(path, key)), body.instructions
        for index in sites_in(body, wanted, ()):
            for each in evaluator.rounds(code[index].args):
                yield Site(each, index, written_callee(code, code[index]))


def registered_with(program: Program, path: str, framework: str) -> list[Registration]:
    entries = program.library.entries
    found = registrations_in(program, path, ()).found
    return [one for one in found if entries[one.handler.row].name == framework]


def joined(prefix: str | None, path: str | None) -> str | None:
    if prefix is None or path is None:
        return None
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path.strip("/") else prefix or "/"
