"""The queries for what a file declares."""

from collections.abc import Iterable
from itertools import chain

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, functions_of, imports_of, listed
from lsp_server.engine.resolve.routes.declared import django
from lsp_server.engine.resolve.routes.declared.kinds import row_of_class
from lsp_server.engine.resolve.routes.declared.reader import Reader
from lsp_server.engine.resolve.routes.declared.records import Route, Site
from lsp_server.engine.resolve.routes.declared.scan import sites_at, strays_at
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.declared.vocabulary import (
    declaring_constructors,
    functions_in,
    known_packages,
    members_of,
)
from lsp_server.engine.resolve.routes.mentions import names_in, with_aliases
from lsp_server.engine.resolve.routes.sites import sites_in
from lsp_server.engine.resolve.routes.values import Place
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.roles import is_production

Packages = tuple[str, ...]
Rounds = tuple[tuple[str, ...], ...]
"""For each round of following helpers, the names of those that are known by then."""

_ADDITIONS = ("append", "insert", "extend")


@remembered(on_cycle=frozenset(), persistent=True)
def frameworks_in(program: Program, path: str) -> frozenset[str]:
    """The packages with rows that it imports."""
    return imports_of(program, path) & known_packages()


@remembered(on_cycle=(), persistent=True)
def declared_in(program: Program, path: str, packages: Packages) -> tuple[Site, ...]:
    """`packages` are the `frameworks_in` the whole workspace."""
    own, members, functions = (
        names_in(program, path),
        members_of(frozenset(packages)),
        functions_in(frameworks_in(program, path)),
    )
    decorators = members.decorators
    wanted = own & (members.methods | functions.declaring | _subclasses(program))
    entries, attributes, variables = own & functions.entries, own & members.attributes, own & django.VARIABLES
    is_likely = bool(wanted or entries or attributes or variables)
    if not is_likely and own.isdisjoint(decorators):
        return ()
    bodies = functions_of(program, path)
    written = (name for body in bodies.values() for name in classes.decorator_names(body))
    if not is_likely and "route" not in own and decorators.isdisjoint(written):
        return ()  # Nearly every file has some `get`.
    wanted, entries = with_aliases(bodies[""], wanted), with_aliases(bodies[""], entries)
    found: list[Site] = []
    for key, body in bodies.items():
        sites = {*sites_in(body, wanted, decorators), *_other_sites(body, decorators, attributes)}
        strays = tuple(sites_in(body, entries, ())) if entries else ()
        has_tables = not key and bool(variables)
        if sites or strays or has_tables:
            found += _in_body(program, Unit(path, key), tuple(sorted(sites)), strays, has_tables)
    return tuple(found)


@remembered(on_cycle=(), persistent=True)
def declared_through(program: Program, path: str, packages: Packages, rounds: Rounds) -> tuple[Site, ...]:
    """By the calls of helpers: functions with an instruction that a caller may know more about."""
    bodies = functions_of(program, path)
    wanted = with_aliases(bodies[""], rounds[-1]) if bodies else frozenset()
    return tuple(
        site
        for key, body in bodies.items()
        if (sites := sites_in(body, wanted, ()))
        for site in _through(program, Unit(path, key), tuple(sites), packages, rounds[:-1])
    )


def open_places(sites: Iterable[Site]) -> set[Place]:
    """Nothing calls a module."""
    return {site.chain[0] for site in sites if site.is_open and site.chain[0][0].name}


@remembered(on_cycle=())
def _through(
    program: Program, unit: Unit, sites: tuple[int, ...], packages: Packages, earlier: Rounds
) -> tuple[Site, ...]:
    def open_in(helper: Unit) -> list[int]:
        return _open_in(program, helper.path, packages, earlier).get(helper.name, [])

    tracer = Tracer(program, unit)
    return tuple(site for index in sites for site in sites_at(tracer, index, open_in))


@remembered(on_cycle={})
def _open_in(program: Program, path: str, packages: Packages, rounds: Rounds) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    if is_production(path):
        through = (
            declared_through(program, path, packages, rounds[:end]) for end in range(1, len(rounds) + 1)
        )
        for unit, index in sorted(open_places(chain(declared_in(program, path, packages), *through))):
            found.setdefault(unit.name, []).append(index)
    return found


@remembered(on_cycle=())
def _in_body(
    program: Program, unit: Unit, sites: tuple[int, ...], strays: tuple[int, ...], has_tables: bool
) -> tuple[Site, ...]:
    tracer = Tracer(program, unit)
    found = [site for index in sites for site in sites_at(tracer, index, None)]
    reader = Reader(tracer)
    if has_tables:
        django.module_tables(reader)
    declared = (*reader.found, *(one for site in found for one in site.declarations))
    taken = {one.endpoint.place for one in declared if isinstance(one, Route)}
    reader.found += [
        one for index in strays if (unit, index) not in taken for one in strays_at(tracer, index)
    ]
    return (*found, Site(((unit, -1),), tuple(dict.fromkeys(reader.found)))) if reader.found else tuple(found)


def _other_sites(body: ir.Function, decorators: frozenset[str], attributes: frozenset[str]) -> list[int]:
    """Where a router's decorator is returned, and where a router's attribute is set or added to."""
    code = body.instructions
    returned = (code[block.body[-1]] for block in body.blocks)
    found = [one.args[0] for one in returned if one.op is Op.RETURN]
    found = [
        at
        for at in found
        if code[at].op is Op.METHOD and code[at].name in decorators and _may_be_path(code, at)
    ]
    for index, one in enumerate(code if attributes else ()):
        held = code[one.args[0]] if one.op is Op.METHOD and one.name in _ADDITIONS else one
        if held.name in attributes and held.op is (Op.STORE_ATTRIBUTE if held is one else Op.ATTRIBUTE):
            found.append(index)
    return found


def _may_be_path(code: list[ir.Instruction], call: int) -> bool:
    """It rules out most of `return mapping.get("key")`."""
    given = code[call].args[1:]
    return not given or code[given[0]].op is not Op.CONSTANT or str(code[given[0]].value).startswith("/")


@remembered(on_cycle=frozenset(), persistent=True)
def _subclasses(program: Program) -> frozenset[str]:
    """The names of the workspace's own routers whose constructors may declare something."""
    last_names = sorted({name.partition(".")[2] for name in declaring_constructors()})
    direct = [
        one for name in last_names for one in listed(program, "subclass", name) if row_of_class(program, one)
    ]
    return frozenset(one.short_name for unit in direct for one in (unit, *classes.descendants(program, unit)))
