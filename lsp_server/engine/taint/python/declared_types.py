"""What annotations and a model's columns say about data that is only assumed to be in a value.

Python enforces no annotation, so input that is known to be there stays, whatever the declared type.
"""

from lsp_server.engine import ir
from lsp_server.engine.frameworks import columns
from lsp_server.engine.resolve.annotations import alternatives, last_name
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import lacking
from lsp_server.engine.taint.domain.values import Value, with_taints

_ASSUMED = Mark.UNLIKELY | Mark.STORED | Mark.IMPRECISE


def as_annotated(frame: Frame, annotation: ir.Expression | None, value: Value) -> Value:
    kinds = alternatives(annotation) if annotation and value.taints else []
    is_closed = kinds and all(last_name(kind) in frame.library.closed_types for kind in kinds)
    return _without_assumed(value) if is_closed else value


def as_field(frame: Frame, owner: Unit, name: str, value: Value) -> Value:
    is_closed = value.taints and name in columns.closed_columns(frame.program, owner)
    return _without_assumed(value) if is_closed else value


def _without_assumed(value: Value) -> Value:
    return with_taints(value, lacking(value.taints, _ASSUMED))
