"""The input that chooses the names of a call's keyword arguments."""

from collections.abc import Iterator

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Source, Taint
from lsp_server.engine.taint.domain.values import Value
from lsp_server.engine.taint.library.reached import Reached
from lsp_server.engine.taint.python import containers

_PASSED_ON = Assumption.UNKNOWN_OPTIONS.that(
    "the input is in the names that are passed on, and not only the values"
)


def chosen(frame: Frame) -> Iterator[Reached]:
    call = frame.body.instructions[frame.index]
    for label, index in zip(call.labels, call.args[1:], strict=False):
        if label != "**" or _is_of_a_record(frame.body.instructions[index]):
            continue
        value = frame.read(index)
        whole = tuple([taint for taint in value.taints if not _has_fixed_keys(frame, taint)])
        keys = containers.as_mapping(frame, Value(value.atoms, whole)).keys
        # A `**` parameter does not keep its keys apart from its values.
        is_parameter = frame.body.instructions[index].op is Op.PARAMETER
        is_mixed = is_parameter and frame.body.parameters[index].kind == "**"
        yield Reached(frame.deep_taints(keys), doubt=_PASSED_ON if is_mixed else "")


def _is_of_a_record(made: Instruction) -> bool:
    """Pydantic's `dict` takes options, and that of Django's query does not."""
    return made.op is Op.METHOD and (made.name == "model_dump" or (made.name == "dict" and any(made.labels)))


def _has_fixed_keys(frame: Frame, taint: Taint) -> bool:
    """A route names its parts, and a form its fields."""
    rows = frame.library.behaviour(taint.origin.name) if isinstance(taint.origin, Source) else None
    return rows is not None and any(row.routed or row.assumes for row, _ in rows.attribute_sources)
