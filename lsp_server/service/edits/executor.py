"""The executor of edit specs: try, ask, test, apply."""

import contextlib
from functools import partial

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.specs import EditSpec
from lsp_server.edits.change import Refusal
from lsp_server.edits.journal import Receipt
from lsp_server.edits.mentions import DOCUMENTS, examples_in
from lsp_server.edits.planning import check_params
from lsp_server.service.claims.inputs import Inputs, resident_inputs
from lsp_server.service.context import Context
from lsp_server.service.edits import applying
from lsp_server.service.edits.recovery import undo_interrupted_edit
from lsp_server.service.edits.reporting import repeated, report
from lsp_server.service.edits.testing import TestRun, command_for_tests, run_tests
from lsp_server.service.edits.trial import Trial, refused, try_out
from lsp_server.service.specs.executors import Execution
from lsp_server.service.specs.guards import Guard
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.wording import counted

_MAY_NAME_CODE = (".pyi", ".pyx", ".toml", ".cfg", ".ini", ".ipynb")
_MOST_QUOTED = 5


def validate(context: Context, spec: EditSpec) -> None:
    for number, operation in enumerate(spec.operations):
        try:
            check_params(operation)
        except Refusal as refusal:
            raise refused(number, operation, refusal) from refusal
    if spec.constraints.require_tests:
        command_for_tests(context)


def execute(execution: Execution, spec: EditSpec) -> ResultEnvelope:
    context, tape, snapshot = execution.context, execution.tape, execution.snapshot
    if receipt := tape.recorded("receipt", partial(_receipt, context, spec)):
        return repeated(execution.request_id, receipt)
    inputs = Inputs.model_validate(
        tape.recorded("inputs", lambda: resident_inputs(context).model_dump(mode="json"))
    )
    execution.other_texts.update(inputs.other_files)
    trial = try_out(
        context, spec, snapshot, inputs, tape.recorded("unread", partial(_unread, context, spec, snapshot))
    )
    _pass_guards(execution, spec, trial)
    tests = None
    if spec.constraints.require_tests:
        tests = TestRun.model_validate(
            tape.recorded("tests", lambda: run_tests(context, trial.after.snapshot).model_dump())
        )
        tape.trace_tool({"tool": "tests", "passed": tests.passed})
        if not tests.passed:
            return report(execution, spec, trial, "tests_failed", tests)
    if spec.dry_run:
        return report(execution, spec, trial, "dry_run", tests)
    apply = partial(applying.apply, context, spec, trial, execution.request_id)
    if (receipt := tape.recorded("applied", apply))["request_id"] != execution.request_id:
        return repeated(execution.request_id, receipt)
    return report(execution, spec, trial, "applied", tests)


def _receipt(context: Context, spec: EditSpec) -> Receipt | None:
    undo_interrupted_edit(context)
    return applying.earlier_receipt(context, spec)


def _unread(context: Context, spec: EditSpec, snapshot: Snapshot) -> dict[str, str]:
    """The files that may name a target, though the engine does not read them."""
    workspace, texts = context.workspace, {}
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


def _pass_guards(execution: Execution, spec: EditSpec, trial: Trial) -> None:
    preview = report(execution, spec, trial, "held", None)
    paths = [revision.path for revision in trial.revisions]
    # Through a link, an edit changes the file that the link leads to.
    real = execution.tape.recorded(
        "real_paths", lambda: list(map(execution.context.workspace.relative, paths))
    )
    root = execution.context.workspace.root
    execution.guards.check_changed_files(root, {*paths, *real}, spec.constraints, preview)
    if breaking := trial.breaking:
        listed = "; ".join(breaking[:_MOST_QUOTED]) + "; and more" * (len(breaking) > _MOST_QUOTED)
        reason = f"The edit has {counted(len(breaking), 'breaking change')}: {listed}."
        execution.guards.escalate(Guard.BREAKING_CHANGE, reason, "Go ahead, and mend those by hand?", preview)
