"""The arguments of one call, by the access paths that a summary names."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import CalleeInput, Extent, Key
from lsp_server.engine.taint.domain.slots import (
    Parameter,
)
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    AS_A_WHOLE,
    RECEIVED,
    Step,
    Taint,
    Taints,
    extended,
    is_alias,
    is_input,
    restated,
    with_contents,
)
from lsp_server.engine.taint.domain.values import (
    UNKNOWN,
    Ref,
    Value,
)
from lsp_server.engine.taint.python import access_paths
from lsp_server.workspace.snapshot import kind_of


class CallSite:
    def __init__(
        self, frame: Frame, callee: Unit, head: ir.Function, inputs: Sequence[Value], step: Step | None
    ) -> None:
        """`step` is None for a call that stands nowhere in the code."""
        self.frame, self.head, self.inputs = frame, head, inputs
        self.callee, self.is_page = callee, kind_of(callee.path) == "template"
        self._step = step
        self._values: dict[Parameter, Value] = {}
        self._contents: dict[Parameter, Taints] = {}

    @cached_property
    def all_data(self) -> Taints:
        return tuple(
            [taint for position in range(len(self.inputs)) for taint in self.data(Parameter(position), True)]
        )

    @cached_property
    def has_input(self) -> bool:
        """Whether it is known to pass some that is not local."""
        return any(is_input(taint) and not taint.status.marks & Mark.LOCAL for taint in self.all_data)

    def assume(self, doubt: str) -> None:
        """For all data that goes into the callee."""
        if self._step and not self._step.doubt:
            self._step = replace(self._step, doubt=doubt)

    def value(self, slot: Parameter) -> Value:
        if not slot.path:
            return self.inputs[slot.position] if slot.position < len(self.inputs) else UNKNOWN
        if (value := self._values.get(slot)) is None:
            whole = self.value(slot.at(slot.path[:-1]))
            value = self._values[slot] = access_paths.at_path(
                self.frame, whole, slot.path[-1], for_page=self.is_page
            )
        return value

    def data(self, slot: Parameter, is_deep: bool) -> Taints:
        value = self.value(slot)
        if not is_deep:
            own_slots = [one.slot for one in self.frame.pointees(value) if one.slot and one.has_slots]
            return (*value.taints, *map(self.frame.slot, own_slots)) if own_slots else value.taints
        if Ref not in map(type, value.atoms):
            return with_contents(value.taints)
        if (taints := self._contents.get(slot)) is None:
            taints = self._contents[slot] = self.frame.deep_taints(value)
        return taints

    def steps_into(self, callee: Key, slot: Parameter) -> tuple[Step, ...]:
        if self._step is None:
            return ()
        parameters = self.head.parameters
        taints = self.inputs[slot.position].taints if slot.position < len(parameters) else ()
        if not taints or (
            slot.path and parameters[slot.position].name == "self" and all(map(is_alias, taints))
        ):
            return (self._step,)
        return (
            self._step,
            Step(callee.unit, slot.position, f"{RECEIVED} `{parameters[slot.position].name}`"),
        )

    def pass_data(self, callee: Key, inputs: Sequence[tuple[Parameter, Extent]]) -> None:
        """Records the flows into the callee, which the search follows."""
        flows = self.frame.outputs.flows
        for slot, extent in inputs:
            if taints := self.data(slot, extent != "own"):
                steps, target = self.steps_into(callee, slot), CalleeInput(callee, slot, extent)
                if extent == "below" and steps:
                    steps = (replace(steps[0], doubt=steps[0].doubt or AS_A_WHOLE), *steps[1:])
                    taints = restated(taints, marks=Mark.WIDENED)
                doubted = bool(steps and steps[0].doubt)
                flows += [
                    (Taint(t.origin, t.status, None, extended(t.trace, steps), t.doubted or doubted), target)
                    for t in taints
                ]
