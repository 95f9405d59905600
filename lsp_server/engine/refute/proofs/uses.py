"""Whether all the uses of a module's variable or of a function are in sight, and what they are."""

import re

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.refute.proofs.development import is_development_file, sharing_a_process
from lsp_server.engine.refute.proofs.exposure import Access, exposure_of, opens_modules
from lsp_server.engine.refute.proofs.naming import annotations_of, is_opaque, python_files_with
from lsp_server.engine.resolve.calls import Certainty, edges_to
from lsp_server.engine.resolve.program import (
    Program,
    functions_of,
    has_errors,
    instructions_of,
    listed,
    places_of,
    scope,
    span_in,
)
from lsp_server.engine.resolve.symbols import Func, Unit
from lsp_server.engine.resolve.text_index import mentioning, script_names, text_of, unread_file

_ASSIGN_BY_NAME = frozenset(("setattr", "patch", "object", "multiple", "__setattr__", "setitem"))
_READING_METHODS = frozenset(("get", "keys", "values", "items", "index", "count"))
_LOCALS = re.compile(r"\b(locals|vars)\(")

Use = tuple[Unit, int]


@remembered()
def rebinding(program: Program, path: str, name: str) -> str:
    """How a name of that file, or an attribute so called, may get a value that the file does not show."""
    own = scope(program, Unit(path, ""))
    if name in own.rebound:
        return f"a function rebinds `{name}`"
    if own.star_imports:
        return f"a star import could replace `{name}`"
    body = functions_of(program, path).get("")
    if (
        body
        and name in own.bindings
        and any((one.op, one.name) == (Op.GLOBAL, name) for one in body.instructions)
    ):
        return f"{path} may be given `{name}` by whoever runs it"
    if "__getattr__" in own.bindings:
        return f"{path} makes up its attributes"
    home = path if is_development_file(program, path) else ""
    return _assignment_of(program, name, home) or exposure_of(program, path, Access.WRITE)


def change_by(program: Program, home: str, name: str) -> str:
    """How a test or a build script may change another module's variable. Only its own proofs ask."""
    is_changed = name in _assignable(program, home) or opens_modules(program, home)
    return f"{home} may assign `{name}`" if is_changed else ""


def patching(program: Program, dotted: str, home: str) -> str:
    """How a library's member may have been replaced."""
    last = dotted.rpartition(".")[2]
    stores = sharing_a_process(program, listed(program, "stored", last), home)
    return f"{stores[0]} may assign `{last}`" if stores else ""


@remembered(persistent=True)
def defines_member(program: Program, name: str, home: str) -> bool:
    """Whether a method of that name, on an object of unknown type, may be the workspace's own."""
    for path in sharing_a_process(program, python_files_with(program, name), home):
        is_defined = any(
            name in one.labels or (one.op, one.name) == (Op.BIND, name)
            for one in instructions_of(program, path)
        )
        if is_defined or name in _assignable(program, path) or has_errors(program, path):
            return True
    # `__getattr__` can supply a method of any name.
    return bool(unread_file(program)) or (
        name != "__getattr__" and defines_member(program, "__getattr__", home)
    )


@remembered()
def uses_of(program: Program, path: str, name: str) -> list[Use] | None:
    """Each instruction that takes a module's variable as an operand. None if it has other uses too."""
    if _is_used_elsewhere(program, path, name) or _is_used_outside_code(program, path, name):
        return None
    uses = []
    for key, body in functions_of(program, path).items():
        holders = holders_of(body, name)
        for index, one in enumerate(body.instructions if holders else ()):
            is_definition = not key and (one.op, one.name) == (Op.BIND, name)
            if not is_definition and not holders.isdisjoint(one.args):
                uses.append((Unit(path, key), index))
    return uses


def holders_of(body: ir.Function, name: str) -> set[int]:
    """The instructions whose value is that of the module's variable."""
    code = body.instructions
    assigned = {one.args[0] for one in code if not body.name and (one.op, one.name) == (Op.BIND, name)}
    return assigned | {index for index, one in enumerate(code) if (one.op, one.name) == (Op.GLOBAL, name)}


@remembered()
def is_only_read(program: Program, path: str, name: str) -> bool:
    """Whether a module's container is used for nothing but looking things up."""
    uses = uses_of(program, path, name)
    functions = functions_of(program, path)
    return uses is not None and all(_only_reads(functions[unit.name], index, name) for unit, index in uses)


@remembered()
def direct_calls(program: Program, unit: Unit) -> list[Use] | None:
    """Every call of a function. None unless its file writes its name only to define it and to call it."""
    name, path = unit.short_name, unit.path
    is_nested = unit.name != name
    if _is_used_elsewhere(program, path, name) or (is_nested and _LOCALS.search(text_of(program, path))):
        return None
    # A call by another name, or from a closure, is then one that the count below misses.
    spellings = {(Op.FUNCTION, unit.name), (Op.GLOBAL, name)}
    functions = functions_of(program, path)
    holders: dict[Unit, set[int]] = {}
    for edge in edges_to(program, Func(unit), Certainty.CERTAIN, [path]):
        one = functions[edge.source.name].instructions[edge.instruction]
        if (one.op, one.name) in spellings:
            holders.setdefault(edge.source, set()).add(edge.instruction)
    calls: list[Use] = []
    for caller, held in holders.items():
        for index, one in enumerate(functions[caller.name].instructions):
            if one.op is Op.CALL and one.args[0] in held and held.isdisjoint(one.args[1:]):
                calls.append((caller, index))
            elif not held.isdisjoint(one.args) and (one.op, one.name) != (Op.BIND, name):
                return None
    written = len(re.findall(rf"\b{re.escape(name)}\b", text_of(program, path)))
    places = {span_in(places_of(program, path), *call) for call in calls}
    return calls if written == len(places) + 1 else None


def _is_used_elsewhere(program: Program, path: str, name: str) -> bool:
    return bool(
        any(other != path for other in _mentioning_for(program, path, name))
        or rebinding(program, path, name)
        or exposure_of(program, path, Access.READ)
    )


def _mentioning_for(program: Program, path: str, name: str) -> list[str]:
    """Tests use each other's helpers and tables, and the application uses none of theirs."""
    files = mentioning(program, name, False)
    return list(files) if is_development_file(program, path) else sharing_a_process(program, files, path)


def _is_used_outside_code(program: Program, path: str, name: str) -> bool:
    """Through the module itself, by a string, or in an annotation."""
    for one in instructions_of(program, path):
        if name in (one.name if one.op is Op.ATTRIBUTE else None, one.value):
            return True
    parts = (part for body in functions_of(program, path).values() for part in annotations_of(body))
    return any(is_opaque(part) or name in part.name.split(".") for part in parts)


@remembered(persistent=True)
def _assignment_of(program: Program, name: str, home: str) -> str:
    """`home` is the test or the build script that has the name, if one has."""
    if not home and (script := script_names(program).get(name)):
        return f"{script} is not analysed, and mentions `{name}`"
    for other in sharing_a_process(program, python_files_with(program, name), home):
        if has_errors(program, other):
            return f"{other} did not parse, and mentions `{name}`"
        if name in _assignable(program, other):
            return f"{other} may assign `{name}`"
    return ""


@remembered()
def _assignable(program: Program, path: str) -> frozenset[str]:
    """The attributes that a file assigns; and all that it spells, if it has a way to assign by a string."""
    stores = (one for one in instructions_of(program, path) if one.op in (Op.STORE_ATTRIBUTE, Op.DELETE))
    return assignable_by_string(program, path).union(one.name for one in stores)


@remembered()
def assignable_by_string(program: Program, path: str) -> frozenset[str]:
    code = list(instructions_of(program, path))
    if _ASSIGN_BY_NAME.isdisjoint([one.name for one in code]):
        return frozenset()
    texts = (one.value for one in code if one.op is Op.CONSTANT and isinstance(one.value, str))
    return frozenset([text.rpartition(".")[2] for text in texts]).union(*[one.labels for one in code])


def _only_reads(body: ir.Function, index: int, name: str) -> bool:
    user, holders = body.instructions[index], holders_of(body, name)
    is_receiver_only = holders.isdisjoint(user.args[1:])
    if user.op is Op.BIND:
        return body.kind == "function"
    if user.op is Op.METHOD:
        is_string = body.instructions[user.args[0]].op is Op.CONSTANT
        return user.name in _READING_METHODS if is_receiver_only else user.name == "join" and is_string
    return user.op in (Op.COMPARE, Op.ELEMENT, Op.HAS_NEXT, Op.BRANCH) or (
        user.op is Op.ITEM and is_receiver_only
    )
