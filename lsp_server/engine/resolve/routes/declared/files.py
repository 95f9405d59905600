"""The queries for what a file declares."""

from functools import cache

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.routers import router_rows
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, functions_of, imports_of, listed
from lsp_server.engine.resolve.routes.declared import django
from lsp_server.engine.resolve.routes.declared.kinds import row_of_class
from lsp_server.engine.resolve.routes.declared.reader import Reader
from lsp_server.engine.resolve.routes.declared.records import Route, Site
from lsp_server.engine.resolve.routes.declared.scan import CONSTRUCTORS, METHODS, sites_at, strays_at
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.mentions import names_in, with_aliases
from lsp_server.engine.resolve.routes.sites import names_of_helper, sites_in
from lsp_server.engine.resolve.routes.values import Place
from lsp_server.engine.resolve.symbols import Unit

_ADDITIONS = ("append", "insert", "extend")


@remembered(on_cycle=(), persistent=True)
def declared_in(program: Program, path: str) -> tuple[Site, ...]:
    rows, own, imported = router_rows(), names_in(program, path), imports_of(program, path)
    functions, entries = _functions_of(imported & _packages())
    wanted = own & (_methods() | functions | _subclasses(program))
    others = own & (entries | django.VARIABLES | rows.attributes.keys())
    if not wanted and not others and own.isdisjoint(rows.decorators):
        return ()
    bodies = functions_of(program, path)
    if not (wanted or others or "route" in own or any(map(_is_routed, bodies.values()))):
        return ()
    wanted, entries = with_aliases(bodies[""], wanted), with_aliases(bodies[""], own & entries)
    found: list[Site] = []
    for key, body in bodies.items():
        sites = {
            *sites_in(body, wanted, rows.decorators),
            *_other_sites(body, bool(own & rows.attributes.keys())),
        }
        strays = tuple(sites_in(body, entries, ())) if entries else ()
        has_tables = not key and not own.isdisjoint(django.VARIABLES)
        if sites or strays or has_tables:
            found += _in_body(program, Unit(path, key), tuple(sorted(sites)), strays, has_tables)
    return tuple(found)


@remembered(on_cycle=(), persistent=True)
def declared_through(program: Program, path: str, helpers: tuple[Place, ...]) -> tuple[Site, ...]:
    """By calls of the functions that hold these instructions."""
    bodies = functions_of(program, path)
    wanted = with_aliases(bodies[""], helper_names(helpers)) if bodies else frozenset()
    return tuple(
        site
        for key, body in bodies.items()
        if (sites := sites_in(body, wanted, ()))
        for site in _through(program, Unit(path, key), tuple(sites), helpers)
    )


def helper_names(helpers: tuple[Place, ...]) -> set[str]:
    return {name for unit, _ in helpers for name in names_of_helper(unit)}


@remembered(on_cycle=())
def _in_body(
    program: Program, unit: Unit, sites: tuple[int, ...], strays: tuple[int, ...], has_tables: bool
) -> tuple[Site, ...]:
    tracer = Tracer(program, unit)
    found = [site for index in sites for site in sites_at(tracer, index, ())]
    reader = Reader(tracer)
    if has_tables:
        django.module_tables(reader)
    declared = (*reader.found, *(one for site in found for one in site.declarations))
    taken = {one.endpoint.place for one in declared if isinstance(one, Route)}
    reader.found += [
        one for index in strays if (unit, index) not in taken for one in strays_at(tracer, index)
    ]
    return (*found, Site(((unit, -1),), tuple(dict.fromkeys(reader.found)))) if reader.found else tuple(found)


@remembered(on_cycle=())
def _through(
    program: Program, unit: Unit, sites: tuple[int, ...], helpers: tuple[Place, ...]
) -> tuple[Site, ...]:
    tracer = Tracer(program, unit)
    return tuple(site for index in sites for site in sites_at(tracer, index, helpers))


def _is_routed(body: ir.Function) -> bool:
    return any(name in router_rows().decorators for name in classes.decorator_names(body))


def _other_sites(body: ir.Function, has_attributes: bool) -> list[int]:
    """Where a router's decorator is returned, and where a router's attribute is set or added to."""
    rows, code = router_rows(), body.instructions
    returned = (code[block.body[-1]] for block in body.blocks)
    found = [one.args[0] for one in returned if one.op is Op.RETURN]
    found = [
        at
        for at in found
        if code[at].op is Op.METHOD and code[at].name in rows.decorators and _may_be_path(code, at)
    ]
    for index, one in enumerate(code if has_attributes else ()):
        held = code[one.args[0]] if one.op is Op.METHOD and one.name in _ADDITIONS else one
        if held.name in rows.attributes and held.op is (Op.STORE_ATTRIBUTE if held is one else Op.ATTRIBUTE):
            found.append(index)
    return found


def _may_be_path(code: list[ir.Instruction], call: int) -> bool:
    """It rules out most of `return mapping.get("key")`."""
    given = code[call].args[1:]
    return not given or code[given[0]].op is not Op.CONSTANT or str(code[given[0]].value).startswith("/")


@remembered(on_cycle=frozenset(), persistent=True)
def _subclasses(program: Program) -> frozenset[str]:
    """The names of the workspace's own routers whose constructors may declare something."""
    last_names = sorted({name.partition(".")[2] for name in _declaring_constructors()})
    direct = [
        one for name in last_names for one in listed(program, "subclass", name) if row_of_class(program, one)
    ]
    return frozenset(one.short_name for unit in direct for one in (unit, *classes.descendants(program, unit)))


@cache
def _declaring_constructors() -> tuple[str, ...]:
    rows = router_rows()
    special = {*CONSTRUCTORS, *(str(row.on) for row in rows.keywords)}
    return tuple(
        name
        for name, row in rows.constructors.items()
        if not row.is_inline and (choices(row.table) or choices(row.parent) or row.name in special)
    )


@cache
def _methods() -> frozenset[str]:
    return frozenset((*router_rows().methods, *router_rows().makers, *METHODS))


@cache
def _packages() -> frozenset[str]:
    rows = router_rows()
    return frozenset(name.partition(".")[0] for name in (*rows.constructors, *rows.entries, *rows.direct))


@cache
def _functions_of(packages: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The last names of what declares something by itself, and of what makes an entry for a table."""
    rows = router_rows()

    def at_hand(names: tuple[str, ...]) -> frozenset[str]:
        return frozenset(
            last for package, _, last in (name.partition(".") for name in names) if package in packages
        )

    functions = at_hand((*_declaring_constructors(), *rows.direct))
    return functions | {"__init__"} if functions else functions, at_hand(tuple(rows.entries))
