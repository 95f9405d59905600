"""Defaults, decorators and annotations as values."""

from lsp_server.engine import ir
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.annotations import annotated_types
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, constant
from lsp_server.engine.taint.python import variables


def evaluate(frame: Frame, within: Unit, expression: ir.Expression) -> Value:
    if expression.kind == "literal":
        return constant(expression.value)
    if expression.kind != "name":
        return UNKNOWN
    first, *rest = expression.name.split(".")
    value = variables.value_of(frame, names.visible_name(frame.program, within, first))
    for name in rest:
        value = frame.load(value, name)
    return value


def with_hint(program: Program, within: Unit, annotation: ir.Expression | None, value: Value) -> Value:
    if annotation is None or value.atoms != UNKNOWN.atoms:
        return value
    return Value(annotated_types(program, within, annotation) or value.atoms, value.taints)
