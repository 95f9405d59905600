"""Trying a spec's operations on an overlay, and comparing the claims before and after."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Inputs
from lsp_server.claims.judgement import Judgement
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import EditOperation, EditSpec
from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.codebase import Codebase, hidden_roots
from lsp_server.edits.refactoring.planning import Plan, plan
from lsp_server.edits.refactoring.revision import Revision
from lsp_server.engine.api import EnginePool, Options
from lsp_server.workspace.snapshot import Snapshot

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Trial:
    outcomes: list[tuple[EditOperation, Plan | Refusal]]
    revisions: list[Revision]
    before: Snapshot
    after: Judgement
    gained: list[Claim]
    lost: list[Claim]

    @property
    def plans(self) -> list[Plan]:
        return [outcome for _, outcome in self.outcomes if isinstance(outcome, Plan)]

    @property
    def breaking(self) -> list[str]:
        return [str(caveat) for one in self.plans for caveat in sorted(set(one.change.breaking))]


class Trials:
    """Keeps the claims from before an edit, so that a second trial need not first analyse the way back."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._last: tuple[Snapshot, Inputs, list[Claim]] | None = None
        self._modules: list[object] = []
        """While these live, the engine need not lower their files again on its way back from a dry run."""

    def run(
        self,
        spec: EditSpec,
        snapshot: Snapshot,
        inputs: Inputs,
        unread: Mapping[str, str],
        reporter: Reporter,
    ) -> Trial:
        """Each operation sees the code as those before it left it."""
        before = self._standing(snapshot, inputs, reporter)
        edited = snapshot
        outcomes: list[tuple[EditOperation, Plan | Refusal]] = []
        for operation in spec.operations:
            reporter.checkpoint()
            try:
                made = with_codebase(
                    self._checker.engines, inputs.options, edited, unread, partial(plan, operation=operation)
                )
            except Refusal as refusal:
                if spec.atomic:
                    raise refused(len(outcomes), operation, refusal) from refusal
                outcomes.append((operation, refusal))
            else:
                outcomes.append((operation, made))
                edited = edited.with_texts(made.texts)
        if all(isinstance(outcome, Refusal) for _, outcome in outcomes) and isinstance(
            outcomes[0][1], Refusal
        ):
            raise refused(0, spec.operations[0], outcomes[0][1])
        revisions = [
            Revision(path, file.text, edited.files[path].text)
            for path, file in sorted(snapshot.files.items())
            if edited.files[path] != file
        ]
        after = self._checker.judge(edited, inputs, reporter)
        gained, lost = _difference(before, after.standing, revisions)
        return Trial(outcomes, revisions, snapshot, after, gained, lost)

    def _standing(self, snapshot: Snapshot, inputs: Inputs, reporter: Reporter) -> list[Claim]:
        last = self._last
        if last is None or last[:2] != (snapshot, inputs):
            last = self._last = snapshot, inputs, self._checker.judge(snapshot, inputs, reporter).standing
            handle = self._checker.engines.handle(inputs.options)
            self._modules = handle.with_program(snapshot, lambda program: [*program.modules.values()])
        return last[2]


def with_codebase(
    engines: EnginePool,
    options: Options,
    snapshot: Snapshot,
    unread: Mapping[str, str],
    work: Callable[[Codebase], _Result],
) -> _Result:
    roots = engines.handle(options).with_program(snapshot, hidden_roots)
    handle = engines.handle(replace(options, source_roots=(*options.source_roots, *roots)))
    return handle.with_program(snapshot, lambda program: work(Codebase(snapshot, program, unread)))


def refused(number: int, operation: EditOperation, refusal: ClaimantError) -> ClaimantError:
    return ClaimantError(
        f"{operation.type} of {operation.target} is refused. {refusal.message}",
        " ".join(fix for _, fix in refusal.fixes),
        code=refusal.code,
        field=f"operations.{number}",
    )


def _difference(
    before: list[Claim], after: list[Claim], revisions: list[Revision]
) -> tuple[list[Claim], list[Claim]]:
    """An edit changes the names that a claim's id is made from, so claims are also paired by place."""
    by_path = {revision.path: revision for revision in revisions}
    old_ids, new_ids = {claim.id for claim in before}, {claim.id for claim in after}
    lost = [claim for claim in before if claim.id not in new_ids]
    gained = [claim for claim in after if claim.id not in old_ids]
    for claim in list(lost):
        path, line = claim.location.file_path, claim.location.start_line
        now = by_path[path].line_after(line) if path in by_path else line
        alike = [one for one in gained if (one.type, one.location.file_path) == (claim.type, path)]
        # A line that is gone was moved by an extraction or an inlining, if its like has appeared.
        twin = next((one for one in alike if now is None or one.location.start_line == now), None)
        if twin:
            lost.remove(claim)
            gained.remove(twin)
    return gained, lost
