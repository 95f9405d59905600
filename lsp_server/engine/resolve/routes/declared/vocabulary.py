"""The names that deserve a look, given the packages that a workspace and a file import."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from lsp_server.engine.models.loading import choices, spelled_out
from lsp_server.engine.models.routers import Registering, RouterRow, router_rows
from lsp_server.engine.resolve.routes.declared.instructions import CONSTRUCTORS, METHODS


class Members(NamedTuple):
    """Of routers. A file may use one that another file makes, so the workspace's packages decide."""

    methods: frozenset[str]
    decorators: frozenset[str]
    attributes: frozenset[str]


class Functions(NamedTuple):
    declaring: frozenset[str]
    """They declare something by themselves."""
    entries: frozenset[str]
    """They make an entry for a table."""


@cache
def known_packages() -> frozenset[str]:
    rows = router_rows()
    unjudged = [row.framework for row in rows.routers.values() if row.is_unjudged]
    names = (*rows.constructors, *rows.entries, *rows.direct, *unjudged)
    return frozenset(name.partition(".")[0] for name in names)


@cache
def members_of(packages: frozenset[str]) -> Members:
    rows = router_rows()
    frameworks = {row.framework for row in rows.routers.values() if rows.packages[row.name] & packages}
    kinds = {row.name for row in rows.routers.values() if row.framework in frameworks}

    def in_use(table: Mapping[str, Sequence[Registering | RouterRow]]) -> frozenset[str]:
        return frozenset(
            name for name, own in table.items() if any(kinds & {*spelled_out(row.on)} for row in own)
        )

    special = (name for name, (on, _) in METHODS.items() if kinds & {*spelled_out(on)})
    return Members(
        in_use(rows.methods).union(in_use(rows.makers), special),
        in_use(rows.decorators),
        in_use(rows.attributes),
    )


@cache
def functions_in(packages: frozenset[str]) -> Functions:
    def at_hand(names: Iterable[str]) -> frozenset[str]:
        return frozenset(name.partition(".")[2] for name in names if name.partition(".")[0] in packages)

    constructors = at_hand(declaring_constructors())
    declaring = at_hand(router_rows().direct).union(constructors, ["__init__"] if constructors else [])
    return Functions(declaring, at_hand(router_rows().entries))


@cache
def declaring_constructors() -> tuple[str, ...]:
    rows = router_rows()
    special = {*CONSTRUCTORS, *(str(row.on) for row in rows.keywords)}
    return tuple(
        name
        for name, row in rows.constructors.items()
        if not row.is_inline and (choices(row.table) or choices(row.parent) or row.name in special)
    )
