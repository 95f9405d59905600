"""The bundle that a report assembles for itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from lsp_server.bundles import assembly
from lsp_server.bundles.checking import CheckedBundle
from lsp_server.bundles.flow import assemble_flow
from lsp_server.bundles.inputs import collect
from lsp_server.bundles.material import Choice, Scope, Task
from lsp_server.bundles.opened import name_of
from lsp_server.bundles.payloads import MASKED_FLOW
from lsp_server.bundles.verification import verify_file
from lsp_server.contracts.progress import Reporter
from lsp_server.history.assemblies import record_assembly
from lsp_server.history.recording import Run
from lsp_server.operations.bundles.assemble import (
    AssembleRequest,
    assembly_options,
    unsigned_note,
    write_bundle,
)
from lsp_server.session import Session
from lsp_server.signing.keys import TrustedSigners


class ReportBundle(NamedTuple):
    checked: CheckedBundle
    """As it is read back from its file."""
    warnings: list[str]
    request_id: str | None


def assemble_for_report(
    session: Session, scope: Scope, arguments: Mapping[str, Any], reporter: Reporter
) -> ReportBundle:
    """`arguments` are those of `flow.assemble`.

    The bundle has a folder of its own, so that `flow assemble` never replaces it.
    """
    workspace, request = session.workspace, AssembleRequest.parse(arguments)
    run = Run(session.history, "assemble", {**arguments, "scope": scope}, reporter)
    # A budget is for a model, and the claims are to be those that `check` and the editor show.
    options = replace(
        assembly_options(session, request),
        choice=Choice(),
        scope=scope,
        default_project=workspace.root.name,
        configured=True,
    )
    view = session.collection(request.flow, all_flows=scope == "workspace")
    if view.active or scope == "flow":
        _, collected, composition, result = assemble_flow(
            view, session.checker, options, reporter, dry_run=False
        )
        notes = result.notes
    else:
        collected, findings = collect(session.checker, options, [], Task(), reporter)
        composition = assembly.assemble(collected.material, findings, collected.texts)
        notes = [*map(str, view.problems), *findings.notes]
    reporter.checkpoint()
    name = scope if composition.flow in (None, MASKED_FLOW) else f"flow-{composition.flow}"
    written = write_bundle(
        session,
        composition,
        workspace.stored(f"build/reports/{name}"),
        key=request.key,
        no_sign=request.no_sign,
    )
    path = written.bundle_path
    is_unsigned_by_default = not (written.fingerprint or request.no_sign)
    # The author's own lists of signers mean nothing to the report's reader.
    checked = CheckedBundle(path, name_of(workspace, path), verify_file(path, TrustedSigners()))
    warnings = [*notes, *[unsigned_note(session.caller)] * is_unsigned_by_default]
    return ReportBundle(checked, warnings, record_assembly(run, collected, composition))
