"""What Django REST framework gives the methods of a serializer."""

from lsp_server.engine.frameworks import forms, model_forms
from lsp_server.engine.frameworks.shapes import Closed, Shape, Text
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit


def argument(program: Program, serializer: Unit, method: str) -> Shape:
    """`validate_age` gets the field `age`, and the other methods all fields."""
    if not method.startswith("validate_"):
        return model_forms.validated_data(program, [serializer])
    return (
        Closed() if method.removeprefix("validate_") in forms.closed_fields(program, serializer) else Text()
    )
