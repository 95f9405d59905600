"""Which fields of a record pass through code of the application's before a handler sees them."""

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, scope, signature
from lsp_server.engine.resolve.symbols import Class, Unit

_OF_NAMED_FIELDS = ("validator", "field_validator")
_OF_ALL_FIELDS = ("root_validator", "model_validator")


@remembered()
def vetted_fields(program: Program, record: Unit) -> frozenset[object]:
    """Their names, by Pydantic's decorators. "*" stands for all."""
    heads = [
        signature(program, owner.unit._replace(name=binding.name))
        for owner in classes.lineage(program, record)
        if isinstance(owner, Class)
        for bindings in scope(program, owner.unit).bindings.values()
        for binding in bindings
        if binding.kind == "function"
    ]
    vetted: set[object] = set()
    for decorator in (one for head in heads if head for one in head.decorators):
        name = classes.decorator_name(decorator).rpartition(".")[2]
        if name in _OF_ALL_FIELDS:
            vetted.add("*")
        elif name in _OF_NAMED_FIELDS:
            vetted.update(part.value for part in decorator.parts[1:])
    return frozenset(vetted)
