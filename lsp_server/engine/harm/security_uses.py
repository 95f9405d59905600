"""Looks for the use of a weak hash or random value for security, from function to function."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.engine.facts import Finding
from lsp_server.engine.harm.hashed_data import Ingredients, hashed_by, passed_by
from lsp_server.engine.harm.readers import attribute_readers, readers_in, spelling_of
from lsp_server.engine.harm.value_flow import Flow, Holder, Use, flow_from
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Func, Unit, Variable
from lsp_server.workspace.roles import is_test_file

_MOST_LINKS = 6
"""The calls, returns and shared variables on one path."""
_MOST_HOLDERS = 200
_MOST_CALLERS_UP = 3


class _State(NamedTuple):
    holder: Holder
    calls: tuple[tuple[Unit, int], ...] = ()
    """Those that the value came in by, and so returns to."""


class _Reached(NamedTuple):
    flows: dict[Holder, Flow]
    """The nearest first."""
    is_cut: bool


class _Harm(NamedTuple):
    text: str
    unit: Unit
    instruction: int
    name: str = ""
    """The name that is taken at its word."""


class SecurityUses:
    def __init__(self, program: Program, names: NameIndex, importers: Callable[[str], list[str]]) -> None:
        self._program, self._names, self._importers = program, names, importers

    def graded(self, pattern: Pattern, finding: Finding) -> Finding:
        """With its use named, or else at low severity."""
        rules = self._program.library.by_bit[pattern.bit].use
        if rules is None:
            return finding
        start = Holder(pattern.unit, pattern.index)
        reached = self._follow(start, finding.type)
        uses = [use for flow in reached.flows.values() for use in flow.uses]
        harm = _of_use(min(uses, key=lambda use: use.kind != "argument")) if uses else None
        if harm is None and rules.of == "hash":
            harm = self._of_hashed_data(start, reached, finding.type)
        if harm is None:
            cut = ("The value was not followed to all of its uses",) * reached.is_cut
            return replace(
                finding,
                severity=min(finding.severity, Severity.LOW, key=lambda one: one.rank),
                message=f"{finding.message}, but no use for security was found",
                unknowns=(*finding.unknowns, *cut),
            )
        return self._with_harm(finding, harm)

    def _with_harm(self, finding: Finding, harm: _Harm) -> Finding:
        span = self._program.span(harm.unit, harm.instruction)
        place = f"{span.file_path}:{span.start_line}"
        is_near = span[:2] == finding.span[:2]
        finding = replace(
            finding, message=f"{finding.message}, and {harm.text}{'' if is_near else f' at {place}'}"
        )
        if not harm.name:
            return finding
        assumed = f"Assumed: `{harm.name}` is what its name suggests"
        return replace(finding, basis=Basis.INFERRED, unknowns=(*finding.unknowns, assumed))

    def _follow(self, start: Holder, claim_type: str) -> _Reached:
        flows: dict[Holder, Flow] = {}
        level, seen = [_State(start)], {_State(start)}
        for _ in range(_MOST_LINKS + 1):
            for state in level:
                flows[state.holder] = flow_from(self._program, state.holder, claim_type)
                if flows[state.holder].uses:
                    return _Reached(flows, False)
            following = (one for state in level for one in self._next(state, flows[state.holder]))
            level = [state for state in dict.fromkeys(following) if state not in seen]
            if not level or len(seen) + len(level) > _MOST_HOLDERS:
                break
            seen.update(level)
        return _Reached(flows, bool(level))

    def _next(self, state: _State, flow: Flow) -> Iterator[_State]:
        unit = state.holder.unit
        for call, holder in flow.passed:
            yield _State(holder, () if call is None else (*state.calls, (unit, call)))
        for part in dict.fromkeys(flow.returned):
            for reader in state.calls[-1:] or self._readers(Func(unit)):
                yield _State(Holder(*reader, part), state.calls[:-1])
        for variable, part in dict.fromkeys(flow.stored):
            yield from (_State(Holder(*reader, part)) for reader in self._readers(variable))

    def _readers(self, target: Func | Variable) -> list[tuple[Unit, int]]:
        program = self._program
        if isinstance(target, Variable) and target.owner.name:
            return list(attribute_readers(program, target))
        home = target.unit.path if isinstance(target, Func) else target.owner.path
        name = spelling_of(target)
        paths = self._names.having([name]) if name.isidentifier() else []
        if isinstance(target, Variable):
            # A script's variables have the commonest of names.
            paths = sorted(set(paths).intersection(self._importers(home)))
        others = (path for path in paths if path != home and not is_test_file(path))
        return [reader for path in (home, *others) for reader in readers_in(program, path, target)]

    def _of_hashed_data(self, start: Holder, reached: _Reached, claim_type: str) -> _Harm | None:
        """A secret that is mixed with other data only keys the hash, whose use then decides."""
        own = hashed_by(self._program, start.unit, start.instruction, reached.flows[start].fed, claim_type)
        has_other_purpose = any(flow.has_other_purpose for flow in reached.flows.values())
        compared = [(one.unit, index) for one, flow in reached.flows.items() for index in flow.comparisons]
        for unit, call, data in self._with_callers(start.unit, start.instruction, own, claim_type):
            if data.password:
                return _Harm(f"it is given `{data.password}`", unit, call, data.password)
            if not data.key or has_other_purpose:
                continue
            if not (data.has_more or data.parameters):
                return _Harm(f"it is given `{data.key}`", unit, call, data.key)
            if compared and unit == start.unit:
                return _Harm(f"it is checked as a signature made with `{data.key}`", *compared[0], data.key)
        return None

    def _with_callers(
        self, unit: Unit, call: int, data: Ingredients, claim_type: str
    ) -> Iterator[tuple[Unit, int, Ingredients]]:
        """What is hashed here, and then as each caller of a helper makes it up."""
        level = [(unit, call, data)]
        yield from level
        for _ in range(_MOST_CALLERS_UP):
            level = [
                (
                    caller,
                    index,
                    passed._replace(has_more=passed.has_more or inner.has_more or bool(inner.key)),
                )
                for callee, _, inner in level
                if inner.parameters
                for caller, index in self._readers(Func(callee))
                if (passed := passed_by(self._program, caller, index, callee, inner.parameters, claim_type))
            ][:_MOST_HOLDERS]
            yield from level


def _of_use(use: Use) -> _Harm:
    if use.kind == "argument":
        return _Harm(f"its value is {use.text}", use.unit, use.instruction)
    verb = "is compared with" if use.kind == "comparison" else "reaches"
    return _Harm(f"its value {verb} `{use.text}`", use.unit, use.instruction, use.text)
