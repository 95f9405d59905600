"""The executor of edit specs: try, ask, test, apply."""

import contextlib
from functools import partial

from lsp_server.agents.specs.executors import Execution
from lsp_server.agents.specs.guards import Guard
from lsp_server.agents.specs.repositories import Repository
from lsp_server.claims.inputs import Inputs
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import EditSpec
from lsp_server.edits.applying import apply_edit, earlier_receipt
from lsp_server.edits.journal import Receipt
from lsp_server.edits.recovery import undo_interrupted_edit
from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.mentions import DOCUMENTS, examples_in
from lsp_server.edits.refactoring.planning import check_params
from lsp_server.edits.reporting import repeated_envelope, trial_envelope
from lsp_server.edits.testing import TestRun, command_for_tests, run_tests
from lsp_server.edits.trial import Trial, refused
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace

_MAY_NAME_CODE = (".pyi", ".pyx", ".toml", ".cfg", ".ini", ".ipynb")
_MOST_QUOTED = 5


def validate(repository: Repository, spec: EditSpec) -> None:
    for number, operation in enumerate(spec.operations):
        try:
            check_params(operation)
        except Refusal as refusal:
            raise refused(number, operation, refusal) from refusal
    if spec.constraints.require_tests:
        command_for_tests(repository.workspace)


def execute(execution: Execution, spec: EditSpec) -> ResultEnvelope:
    repository, recorder, snapshot = execution.repository, execution.recorder, execution.snapshot
    workspace, reporter = repository.workspace, execution.reporter
    if receipt := recorder.recorded("receipt", partial(_receipt, workspace, spec, reporter)):
        return repeated_envelope(execution.request_id, receipt)
    inputs = Inputs.model_validate(
        recorder.recorded("inputs", lambda: repository.checker.resident_inputs().model_dump(mode="json"))
    )
    execution.other_texts.update(inputs.other_files)
    unread = recorder.recorded("unread", partial(_unread, workspace, spec, snapshot))
    trial = repository.trials.run(spec, snapshot, inputs, unread, reporter)
    report = partial(trial_envelope, execution.request_id, execution.guards.masking, spec, trial)
    _pass_guards(execution, spec, trial, report("held", None))
    tests = None
    if spec.constraints.require_tests:
        tests = TestRun.model_validate(
            recorder.recorded(
                "tests", lambda: run_tests(workspace, trial.after.snapshot, reporter).model_dump()
            )
        )
        recorder.trace_tool({"tool": "tests", "passed": tests.passed})
        if not tests.passed:
            return report("tests_failed", tests)
    if spec.dry_run:
        return report("dry_run", tests)
    apply = partial(
        apply_edit, spec, trial, execution.request_id, repository.collection(), repository.editor, reporter
    )
    if (receipt := recorder.recorded("applied", apply))["request_id"] != execution.request_id:
        return repeated_envelope(execution.request_id, receipt)
    return report("applied", tests)


def _receipt(workspace: Workspace, spec: EditSpec, reporter: Reporter) -> Receipt | None:
    undo_interrupted_edit(workspace, reporter)
    return earlier_receipt(workspace, spec)


def _unread(workspace: Workspace, spec: EditSpec, snapshot: Snapshot) -> dict[str, str]:
    """The files that may name a target, though the engine does not read them."""
    texts = {}
    names = {name for operation in spec.operations for name in operation.target.split(".")[-2:]}
    others = (path for path in workspace.paths() if path.endswith((*_MAY_NAME_CODE, *DOCUMENTS)))
    for path in (*snapshot.excluded, *snapshot.passed_over, *others):
        with contextlib.suppress(ClaimantError):
            if path in snapshot.passed_over:
                # Whatever is wrong with its size or its encoding, a name in it can be seen.
                text = read_bytes(workspace.root / workspace.relative(path)).decode("utf-8", "replace")
            else:
                text = workspace.read_text(path)
            text = examples_in(text) if path.endswith(DOCUMENTS) else text
            if any(name in text for name in names):
                texts[path] = text
    return texts


def _pass_guards(execution: Execution, spec: EditSpec, trial: Trial, preview: ResultEnvelope) -> None:
    paths = [revision.path for revision in trial.revisions]
    # Through a link, an edit changes the file that the link leads to.
    real = execution.recorder.recorded(
        "real_paths", lambda: list(map(execution.repository.workspace.relative, paths))
    )
    root = execution.repository.workspace.root
    execution.guards.check_changed_files(root, {*paths, *real}, spec.constraints, preview)
    if breaking := trial.breaking:
        listed = "; ".join(breaking[:_MOST_QUOTED]) + "; and more" * (len(breaking) > _MOST_QUOTED)
        reason = f"The edit has {counted(len(breaking), 'breaking change')}: {listed}."
        execution.guards.escalate(Guard.BREAKING_CHANGE, reason, "Go ahead, and mend those by hand?", preview)
