"""A call that may mean any of many methods, as a visitor's `visit` or a method that a request names.

No summary is applied. The data goes to each method's parameters, and the search solves it if input arrives.
"""

from collections.abc import Sequence

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import signature
from lsp_server.engine.resolve.symbols import Instance, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import CalleeInput, Context, Key, Store
from lsp_server.engine.taint.domain.slots import ENTERED, Parameter, Storage
from lsp_server.engine.taint.domain.taint import PASSED, RECEIVED, Step, stepped
from lsp_server.engine.taint.domain.values import Value
from lsp_server.engine.taint.python import binding


def call(frame: Frame, owner: Unit, methods: Sequence[Unit], arguments: Arguments, doubt: str) -> None:
    if not frame.all_taints(arguments.values()):
        return
    for unit in methods:
        head = signature(frame.program, unit)
        if head is None or classes.method_kind(head) not in ("plain", "static"):
            continue
        receivers = [Value((Instance(owner),))] * (classes.method_kind(head) == "plain")
        callee = Key(unit, Context(tuple(receivers)))
        for position, value in enumerate(binding.bind(frame, unit, head, arguments.after(*receivers), [])):
            taints = stepped(frame.deep_taints(value), frame.step(f"{PASSED} {unit.short_name}()", doubt))
            taints = stepped(taints, Step(unit, position, f"{RECEIVED} `{head.parameters[position].name}`"))
            entered = Storage(unit, False, (ENTERED, CalleeInput(callee, Parameter(position), "below")))
            frame.outputs.flows += [(taint, Store(entered, True)) for taint in taints]
