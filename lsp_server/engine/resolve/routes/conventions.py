"""Handlers that nothing registers: they are known by their parameters, their module or a mark."""

import re

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_index import entry_index, includes
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.loading import fits
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, imports_of, instructions, name_bindings
from lsp_server.engine.resolve.symbols import Unit

_MEMBER_OPS = (Op.METHOD, Op.ATTRIBUTE)
MAPPING = "[]"
"""Ends a row's type where the value is a dict."""


def imports_fit(program: Program, path: str, entry: Entry) -> bool:
    return not entry.imports or any(fits(entry.imports, name) for name in imports_of(program, path))


def entry_for_parameter(program: Program, path: str, name: str) -> Entry | None:
    """The framework whose request a parameter of this name is. One that the file imports comes first."""
    rows = program.library.request_parameters.get(name, ())
    fitting = [entry for entry in rows if imports_fit(program, path, entry)]
    return min(fitting, key=lambda entry: not entry.imports, default=None)


def unrouted_row(program: Program, unit: Unit, head: ir.Function) -> int | None:
    """The entry under which a top-level function is a view if nothing uses it."""
    entry = entry_for_parameter(program, unit.path, head.parameters[0].name) if head.parameters else None
    if entry is None or not entry.unrouted_in or unit.name.startswith("_"):
        return None
    return program.library.row_of(entry) if entry.unrouted_in in re.split(r"[/._]", unit.path) else None


def parameter_names(head: ir.Function) -> list[str]:
    """The positional ones, after self."""
    given = [one.name for one in head.parameters if one.kind in ("positional", "either")]
    return given[1:] if given[:1] in (["self"], ["cls"]) else given


def may_follow_convention(library: Library, head: ir.Function) -> bool:
    """By the names of its parameters alone."""
    index, given = entry_index(library), parameter_names(head)
    return bool(given and (index.with_signature(given) or not index.by_parameter.keys().isdisjoint(given)))


def by_signature(program: Program, unit: Unit, head: ir.Function) -> list[Entry]:
    """The first entry that fits, or else those that describe one of its parameters."""
    index, given = entry_index(program.library), parameter_names(head)
    signed = [
        entry
        for entry in index.with_signature(given)
        if imports_fit(program, unit.path, entry) and _has_fitting_name(program, unit, head, entry)
    ]
    return signed[:1] or [
        entry
        for name in given
        for entry in index.by_parameter.get(name, ())
        if imports_fit(program, unit.path, entry) and keys_named(program, unit, entry.named.get(name, ""))
    ]


def by_module(program: Program, unit: Unit, head: ir.Function) -> list[Entry]:
    if head.parent or unit.name.startswith("_") or [one.name for one in head.parameters] != ["request"]:
        return []
    return entries_of_module(program, unit.path)


def entries_of_module(program: Program, path: str) -> list[Entry]:
    last = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return [entry for entry in program.library.entries if entry.module and fits(entry.module, last)]


def by_marker(program: Program, owner: Unit) -> list[Entry]:
    """Those whose marker is true in a class, where its nearest ancestor that sets it decides."""
    found = []
    for marker, entries in entry_index(program.library).by_marker.items():
        each = (name_bindings(program, one, marker).bindings for one in classes.ancestors(program, owner))
        if any(binding.value is True for binding in next(filter(None, each), ())):
            found += entries
    return found


def reads_from_client(program: Program, unit: Unit, body: ir.Function) -> bool:
    """Whether it uses a member by which a client may give input. A base class may have made that client."""
    by_member = entry_index(program.library).by_member
    used = {one.name for one in body.instructions if one.name in by_member and one.op in _MEMBER_OPS}
    owner = classes.class_of_method(program, unit, body) if used else None
    paths = {one.path for one in (classes.ancestors(program, owner) if owner else [unit])}
    entries = (entry for name in sorted(used) for entry in by_member[name])
    return any(imports_fit(program, path, entry) for entry in entries for path in sorted(paths))


@remembered()
def keys_named(program: Program, unit: Unit, mapping: str) -> tuple[str, ...]:
    """The untrusted keys of such a mapping that the function spells out."""
    texts = {one.value for one in instructions(program, unit) if one.op is Op.CONSTANT}
    keys = (text for text in texts if isinstance(text, str) and re.fullmatch(r"[\w.]{1,64}", text))
    return tuple(sorted(key for key in keys if is_untrusted_key(program.library, mapping, key)))


def is_untrusted_key(library: Library, mapping: str, key: str) -> bool:
    rows = library.behaviour(f"{mapping.removesuffix(MAPPING)}.{key}")
    return rows is not None and any(key not in row.closed_parts for row, _ in rows.attribute_sources)


def _has_fitting_name(program: Program, unit: Unit, head: ir.Function, entry: Entry) -> bool:
    if not (entry.methods or entry.functions):
        return True
    if classes.class_of_method(program, unit, head):
        return includes(entry.methods, unit.short_name)
    return not head.parent and includes(entry.functions, unit.short_name)
