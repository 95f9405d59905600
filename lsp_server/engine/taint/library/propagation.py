"""The data that passes from a library function's arguments to its result."""

from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Taints, Via, stepped
from lsp_server.engine.taint.domain.values import Value
from lsp_server.engine.taint.python import objects


def passed_through(frame: Frame, name: str, values: list[Value]) -> Taints:
    """A function of one value gives a part of it, so that a check on the result can speak for the whole."""
    tainted = [taints for value in values if (taints := frame.deep_taints(value))]
    note = f"through {display_name(name)}"
    if len(tainted) != 1:
        return frame.derived(tuple([taint for taints in tainted for taint in taints]), note)
    key = Via(name.rpartition(".")[2], None if len(values) == 1 else frame.index)
    return stepped(objects.part_taints(frame, tainted[0], key), frame.step(note))


def display_name(name: str) -> str:
    return f"{name.rpartition('.')[2] if name.startswith(UNRESOLVED) or '()' in name else name}()"
