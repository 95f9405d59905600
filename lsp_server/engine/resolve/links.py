"""The call graph between whole symbols, with inheritance and imports: what retrieval walks."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.calls import Certainty, edges_from
from lsp_server.engine.resolve.imports import body_of, resolve_module
from lsp_server.engine.resolve.inference import Inference
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, functions_of, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Namespace, Unit, Variable

_MOST_OPERANDS = 1000
_MAKERS = (Op.CALL, Op.METHOD, Op.BUILD, Op.ATTRIBUTE, Op.ITEM, Op.BINARY)


class LinkKind(Enum):
    """Where two symbols are tied in several ways, the first of these is kept."""

    CALLS = "calls", "is called by", "calls", 1.0
    OVERRIDES = "overrides", "is overridden by", "inheritance", 1.0
    INHERITS = "inherits from", "is inherited by", "inheritance", 1.0
    USES = "uses", "is used by", "calls", 0.6
    MAY_CALL = "may call", "may be called by", "calls", 0.6
    HAS_MEMBER = "has the member", "is a member of", "inheritance", 0.6
    DEFINES = "defines", "is defined in", "imports", 0.4
    IMPORTS = "imports", "is imported by", "imports", 0.2

    def __init__(self, forward: str, backward: str, family: str, strength: float) -> None:
        self.forward, self.backward, self.family, self.strength = forward, backward, family, strength


class Link(NamedTuple):
    source: Unit
    target: Unit
    kind: LinkKind
    share: float = 1.0
    """Below 1 where the target is one of several methods of that name."""


_Target = tuple[Unit, LinkKind, float]
_PRECEDENCE = {kind: position for position, kind in enumerate(LinkKind)}


@remembered()
def links_from(program: Program, path: str) -> tuple[Link, ...]:
    links: dict[tuple[Unit, Unit], Link] = {}
    inference = Inference(program)
    for name, body in functions_of(program, path).items():
        unit = Unit(path, name)
        source = symbol_of(program, unit)
        for found, kind, share in (*_declared(program, unit, body), *_referred(inference, unit, body)):
            target = symbol_of(program, found)
            known = links.get((source, target))
            if source != target and (known is None or _PRECEDENCE[kind] < _PRECEDENCE[known.kind]):
                links[source, target] = Link(source, target, kind, share)
    return (*links.values(), *_from_variables(inference, path))


def _from_variables(inference: Inference, path: str) -> Iterator[Link]:
    """What each of the module's variables is made from, as `protect = decorator_from(Middleware)`."""
    program = inference.program
    if (body := functions_of(program, path).get("")) is None:
        return
    found = inference.named(Unit(path, ""))
    for binding in body.instructions:
        if binding.op is Op.BIND and body.instructions[binding.args[0]].op in _MAKERS:
            values = [binding.args[0]]
            for value in values:
                if body.instructions[value].op in _MAKERS and len(values) < _MOST_OPERANDS:
                    values += body.instructions[value].args
            used = dict.fromkeys(unit for value in values for unit in _definitions(found.get(value, ())))
            yield from (
                Link(Unit(path, binding.name), symbol_of(program, unit), LinkKind.USES) for unit in used
            )


def symbol_of(program: Program, unit: Unit) -> Unit:
    """The symbol that a body belongs to."""
    parts = unit.name.split(".")
    depth = 1
    while depth < len(parts):
        outer = signature(program, Unit(unit.path, ".".join(parts[:depth])))
        if outer is None or outer.kind != "class":
            break
        depth += 1
    return Unit(unit.path, ".".join(part.partition("#")[0] for part in parts[:depth] if part[:1] != "<"))


def _declared(program: Program, unit: Unit, head: ir.Function) -> Iterator[_Target]:
    around = names.enclosing(unit, head)
    for base in head.bases:
        named = base.parts[0] if base.kind == "subscript" else base
        yield from ((parent, LinkKind.INHERITS, 1) for parent in _named_in(program, around, named))
    annotations = [one.annotation for one in (*head.parameters, *head.fields)]
    for expression in (*head.decorators, *head.bases, *annotations, head.returns):
        yield from ((used, LinkKind.USES, 1) for used in _named_in(program, around, expression))
    owner = classes.class_of_method(program, unit, head) if head.parent else None
    if owner and (inherited := classes.member(program, owner, unit.short_name, owner)):
        yield from ((method, LinkKind.OVERRIDES, 1) for method in _definitions(inherited.meaning))


def _referred(inference: Inference, unit: Unit, body: ir.Function) -> Iterator[_Target]:
    program, code = inference.program, body.instructions
    receivers = {one.args[0] for one in code if one.op is Op.METHOD or one.op is Op.ATTRIBUTE}
    edges = edges_from(inference, unit, Certainty.BY_NAME)
    guesses = Counter([edge.instruction for edge in edges if edge.certainty < Certainty.BY_TYPE])
    for _, index, target, certainty in edges:
        op = code[index].op
        if op is Op.IMPORT:
            yield from _imported(program, target)
        elif op is not Op.CALL and op is not Op.METHOD:
            share = 0.5 if index in receivers else 1
            if body.kind in ("function", "lambda"):
                yield from ((used, LinkKind.USES, share) for used in _definitions((target,)))
        # An override is reached through the method that it overrides.
        elif isinstance(target, Func | Class) and certainty is not Certainty.OVERRIDE:
            if certainty is Certainty.BY_NAME:
                yield target.unit, LinkKind.MAY_CALL, 1 / guesses[index]
            else:
                yield target.unit, LinkKind.CALLS, 1
    for one in code:
        if one.op is Op.IMPORT and (module := resolve_module(program, unit.path, one.name)):
            yield from _imported(program, module)


def _imported(program: Program, atom: Atom) -> Iterator[_Target]:
    body = body_of(program, atom) if isinstance(atom, Namespace) else None
    yield from ((unit, LinkKind.IMPORTS, 1) for unit in ([body] if body else _definitions((atom,))))


def _named_in(program: Program, within: Unit, expression: ir.Expression | None) -> Iterator[Unit]:
    if expression is None:
        return
    # An annotation may be quoted.
    dotted = expression.name if expression.kind == "name" else expression.value
    if isinstance(dotted, str) and dotted:
        yield from _definitions(names.dotted_name(program, within, dotted))
    for part in expression.parts[:1] if expression.kind == "call" else expression.parts:
        yield from _named_in(program, within, part)


def _definitions(meaning: Meaning) -> list[Unit]:
    variables = [atom for atom in meaning if isinstance(atom, Variable) and not atom.owner.name]
    defined = [atom.unit for atom in meaning if isinstance(atom, Func | Class)]
    return defined + [Unit(variable.owner.path, variable.name) for variable in variables]
