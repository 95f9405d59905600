"""Forms, serializers and schemas: classes that declare their fields as `age = IntegerField()`."""

from lsp_server.engine.frameworks.shapes import Closed, Keyed, Text
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, scope
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.symbols import Class, Lib, Unit

DATA_KEYWORD = "data"
"""A form keeps what its constructor gets there under names of its own."""


def validated_data(program: Program, forms: list[Unit]) -> Keyed:
    """Of an instance of one of these classes."""
    closed = dict.fromkeys(name for form in forms for name in closed_fields(program, form))
    return Keyed(tuple((name, Closed()) for name in closed), Text())


def declared_data(program: Program, forms: list[Unit]) -> Keyed:
    """The same for a form that has no fields but those which its class declares."""
    closed = dict(validated_data(program, forms).items)
    names = dict.fromkeys(name for form in forms for name in _assigned(program, form))
    return Keyed(tuple((name, closed.get(name, Text())) for name in names), Closed() if names else Text())


def _assigned(program: Program, form: Unit) -> list[str]:
    owners = classes.ancestors(program, form)
    bound = [item for owner in owners for item in scope(program, owner).bindings.items()]
    return [name for name, bindings in bound if bindings[0].kind == "computed"]


@remembered(on_cycle=())
def closed_fields(program: Program, form: Unit) -> tuple[str, ...]:
    """Those that are declared as a number, a date or a choice."""
    evaluator, closed = Evaluator(program, form), program.library.closed_types
    return tuple(
        name
        for name in dict.fromkeys(_assigned(program, form))
        if any(
            isinstance(one, Lib) and one.name.rpartition(".")[2] in closed
            for one in evaluator.member((Class(form),), name)
        )
    )
