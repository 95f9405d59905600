"""How a module or a class body defines each of its names."""

from typing import Literal

from msgspec import Struct

from lsp_server.engine import ir
from lsp_server.engine.ir import Op


class Binding(Struct, frozen=True, gc=False):
    kind: Literal["function", "class", "import", "global", "constant", "computed"]
    name: str = ""
    """The definition's key, the imported module, the global that is copied, or a constant's mark."""
    value: ir.Constant = None
    """The constant, or the imported member."""
    attributes: tuple[str, ...] = ()
    """What is then taken from it, as in `run = os.system`."""


class ScopeBindings(Struct, frozen=True):
    bindings: dict[str, tuple[Binding, ...]] = {}
    star_imports: tuple[str, ...] = ()
    rebound: frozenset[str] = frozenset()
    assigners: dict[str, tuple[str, ...]] = {}
    """For a class: the keys of the methods that assign each attribute."""
    exported: frozenset[object] | None = None
    """A module's `__all__`, where that is a literal which nothing else touches."""


class NameBindings(Struct, frozen=True, gc=False):
    """What `ScopeBindings` says of one name."""

    bindings: tuple[Binding, ...]
    is_rebound: bool
    assigners: tuple[str, ...]


COMPUTED = Binding("computed")


def scope_of(module: ir.Module | None, key: str) -> ScopeBindings:
    if module is None or (body := module.functions.get(key)) is None or body.kind not in ("module", "class"):
        return ScopeBindings()
    found: dict[str, dict[Binding, None]] = {}
    for instruction in body.instructions:
        if instruction.op is Op.BIND:
            found.setdefault(instruction.name, {})[binding_of(body, instruction.args[0])] = None
    bindings = {name: tuple(distinct) for name, distinct in found.items()}
    if body.kind == "module":
        return ScopeBindings(
            bindings,
            tuple(module.star_imports),
            frozenset(module.rebound),
            exported=_exported(module) if "__all__" in bindings else None,
        )
    return ScopeBindings(bindings, assigners=_assigners(module, bindings))


def binding_of(body: ir.Function, index: int) -> Binding:
    attributes: tuple[str, ...] = ()
    while (instruction := body.instructions[index]).op in (Op.ATTRIBUTE, Op.DECORATE):
        if instruction.op is Op.ATTRIBUTE:
            attributes = (instruction.name, *attributes)
        index = instruction.args[-1]
    match instruction.op:
        case Op.FUNCTION if not attributes:
            return Binding("function", instruction.name)
        case Op.CLASS:
            return Binding("class", instruction.name, None, attributes)
        case Op.IMPORT:
            return Binding("import", instruction.name, instruction.value, attributes)
        case Op.GLOBAL:
            return Binding("global", instruction.name, None, attributes)
        case Op.CONSTANT if not attributes:
            return Binding("constant", instruction.name, instruction.value)
    return COMPUTED


def _exported(module: ir.Module) -> frozenset[object] | None:
    code = module.functions[""].instructions
    bound = [one for one in code if (one.op, one.name) == (Op.BIND, "__all__")]
    index = bound[0].args[0]
    if len(bound) > 1 or code[index].op is not Op.BUILD or sum(index in one.args for one in code) > 1:
        return None
    if any(
        one.name == "__all__" for key, body in module.functions.items() if key for one in body.instructions
    ):
        return None
    items = [code[item] for item in code[index].args]
    return frozenset(item.value for item in items) if all(item.op is Op.CONSTANT for item in items) else None


def _assigners(module: ir.Module, bindings: dict[str, tuple[Binding, ...]]) -> dict[str, tuple[str, ...]]:
    assigners: dict[str, dict[str, None]] = {}
    for key in (one.name for group in bindings.values() for one in group if one.kind == "function"):
        method = module.functions.get(key)
        code = method.instructions if method else ()
        for name in [one.name for one in code if one.op is Op.STORE_ATTRIBUTE]:
            assigners.setdefault(name, {})[key] = None
    return {name: tuple(keys) for name, keys in assigners.items()}
