"""Dependencies: parameters that the framework fills by calling a function or a class."""

from lsp_server.engine import ir
from lsp_server.engine.frameworks import pydantic
from lsp_server.engine.frameworks.shapes import Closed, Constructed, Provided, Shape, Text, Validator, either
from lsp_server.engine.ir import Op
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.loading import fits
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import annotated_types, last_name, markers
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.assignments import assignments
from lsp_server.engine.resolve.routes.evaluation import Evaluator, written
from lsp_server.engine.resolve.routes.values import UNKNOWN, Closure, Values
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Unit, Variable


def dependency(program: Program, entry: Entry, within: Unit, declared: ir.Parameter) -> Shape | None:
    """None for a parameter that is no dependency."""
    if not (providers := _providers(program, entry, within, declared)):
        return None
    types = annotated_types(program, within, declared.annotation)
    options: list[Shape] = []
    for provider in providers:
        if isinstance(provider, Closure):
            options.append(Provided(provider.unit, types))
        elif isinstance(provider, Class):
            plain = ir.Parameter(declared.name, annotation=declared.annotation)
            options.append(
                _constructed(program, entry, provider.unit)
                or pydantic.validated(program, within, plain, Text())
            )
    return either(options or [Closed(types)])


def checking_dependencies(
    program: Program, entry: Entry, within: Unit, handler: ir.Function, name: str
) -> tuple[Validator, ...]:
    """Those in the `dependencies` of each of its routes that are given the input of this name first."""
    calls = [one for one in handler.decorators if one.kind == "call"]
    each = [_listed_dependencies(one) for one in calls if last_name(one) in program.library.entry_decorators]
    listed = [
        call
        for call in (each[0] if each else ())
        if all(call in others for others in each)
        and len(call.parts) > 1
        and fits(entry.dependency, last_name(call))
    ]
    return tuple(
        Validator(one.unit, name, converts=False)
        for call in listed
        for one in written(program, within, call.parts[1])
        if isinstance(one, Closure) and (head := signature(program, one.unit))
        if any(declared.name == name and not markers(declared) for declared in head.parameters)
    )


def _listed_dependencies(route: ir.Expression) -> list[ir.Expression]:
    arguments = zip(route.labels, route.parts[1:], strict=False)
    return [call for label, given in arguments if label == "dependencies" for call in given.parts]


def _providers(program: Program, entry: Entry, within: Unit, declared: ir.Parameter) -> Values:
    annotation = declared.annotation
    for marker in reversed(markers(declared)):
        if fits(entry.dependency, last_name(marker)):
            return written(program, within, marker.parts[1] if len(marker.parts) > 1 else annotation)
    is_named = entry.dependency and annotation and annotation.kind == "name"
    for atom in names.dotted_name(program, within, annotation.name) if annotation and is_named else ():
        if isinstance(atom, Variable) and (found := _in_alias(program, entry, atom)):
            return found
    return ()


def _in_alias(program: Program, entry: Entry, alias: Variable) -> Values:
    """As in `Session = Annotated[AsyncSession, Depends(get_session)]`."""
    evaluator = Evaluator(program, alias.owner)
    code = evaluator.code
    for index in assignments(program, alias.owner).variables.get(alias.name, ()):
        for part in code[code[index].args[1]].args if code[index].op is Op.ITEM else ():
            called = evaluator.called(part) if code[part].op in (Op.CALL, Op.METHOD) else ()
            if any(
                type(one) is Lib and fits(entry.dependency, one.name.rpartition(".")[2]) for one in called
            ):
                return evaluator.arguments(part).all()[:1] or UNKNOWN
    return ()


def _constructed(program: Program, entry: Entry, unit: Unit) -> Shape | None:
    """The framework fills the parameters of the class's `__init__`."""
    member = classes.member(program, unit, "__init__", None)
    first = member.meaning[0] if member else None
    head = signature(program, first.unit) if isinstance(first, Func) else None
    if head is None or member is None:
        return None
    arguments = [
        Closed(annotated_types(program, member.owner, one.annotation))
        if _providers(program, entry, member.owner, one)
        else pydantic.validated(program, member.owner, one, Text())
        for one in head.parameters[1:]
    ]
    return Constructed(unit, tuple(zip([one.name for one in head.parameters[1:]], arguments, strict=True)))
