"""`flow assemble`."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from lsp_server.bundles.assembly import Composition
from lsp_server.bundles.flow import assemble_flow
from lsp_server.bundles.inputs import AssemblyOptions, shaping_settings
from lsp_server.bundles.material import Choice
from lsp_server.bundles.outputs import output_paths, write_outputs
from lsp_server.bundles.results import AssembleResult
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import EvidenceMode, PromptFormat
from lsp_server.evidence.vocabulary import TypeName
from lsp_server.history.assemblies import record_assembly
from lsp_server.history.recording import Run
from lsp_server.operations.evidence.fields import Listed, OptionalRelevance
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session
from lsp_server.signing.keys import choose_key, how_to_sign
from lsp_server.signing.signers import refuse_revoked
from lsp_server.signing.ssh import BUNDLE_NAMESPACE, Signature, sign
from lsp_server.workspace.locking import locked


class AssembleRequest(Request):
    """Writes build/prompt.mdctx and build/bundle.json, and signs the bundle if there is a key.

    Items of high relevance must go in; the others are taken while they fit the budget. What an item
    depends on always comes with it, and before it.
    """

    flow: str | None = Field(default=None, description="The flow to assemble, in place of the current one.")
    type: Annotated[list[TypeName], Listed, Cli.COMMA_SEPARATED] = Field(
        default=[], description="Only items of these types."
    )
    tags: Annotated[list[str], Listed, Cli.COMMA_SEPARATED] = Field(
        default=[], description="Only items with one of these tags."
    )
    exclude_tags: Annotated[list[str], Listed, Cli.COMMA_SEPARATED] = Field(
        default=[], description="No item with one of these tags, nor any that depends on one."
    )
    min_relevance: OptionalRelevance = Field(default=None, description="Only items at least this relevant.")
    max_evidence: Annotated[int | None, Metavar("N")] = Field(
        default=None, ge=1, le=10**9, description="At most this many items, dependencies included."
    )
    smart: bool = Field(default=False, description="High relevance first, then the rest by score, not rank.")
    budget: Annotated[int | None, Metavar("TOKENS")] = Field(
        default=None, ge=1, le=10**9, description="The most o200k tokens that the whole prompt may have."
    )
    prompt_format: PromptFormat | None = Field(default=None, description="How the prompt is laid out.")
    evidence_mode: EvidenceMode | None = Field(
        default=None, description="`ref_only` gives places and digests without code."
    )
    mask_personal_data: bool = Field(
        default=False, description="Also mask e-mail addresses, phone numbers and card numbers."
    )
    ask_findings: bool = Field(
        default=False, description="Tell the reader how to report findings that `flow submit` can arbitrate."
    )
    with_: Annotated[list[str], Cli.COMMA_SEPARATED, Metavar("TOOL")] = Field(
        default=[], alias="with", description="Add the claims of ruff, bandit or semgrep."
    )
    import_: Annotated[list[str], Cli.PATH, Metavar("FILE")] = Field(
        default=[], alias="import", description="Add the claims in a SARIF file or an envelope."
    )
    to: Literal["file", "stdout", "clipboard"] = Field(
        default="file", description="Where the prompt goes. Only `file` writes a bundle."
    )
    dry_run: bool = Field(default=False, description="Show what would go in, and write nothing.")
    out: Annotated[str | None, Cli.PATH, Metavar("DIR")] = Field(
        default=None, description="The folder to write to, in place of build/."
    )
    key: Annotated[str | None, Cli.PATH_OR_NAME, Metavar("SSH_KEY")] = Field(
        default=None, description="The private key to sign with, or the public half of one in your agent."
    )
    no_sign: bool = Field(default=False, description="Do not sign, even if a key is configured.")


class WrittenBundle(NamedTuple):
    prompt_path: Path
    bundle_path: Path
    signature_path: Path | None
    fingerprint: str | None


def assemble(session: Session, request: AssembleRequest, reporter: Reporter) -> AssembleResult:
    _refuse_contradictions(session, request)
    run = Run(session.history, "assemble", request.model_dump(mode="json", exclude_defaults=True), reporter)
    view, options = session.collection(request.flow), assembly_options(session, request)
    assembled = assemble_flow(view, session.checker, options, reporter, dry_run=request.dry_run)
    result = assembled.result
    if request.dry_run:
        return result
    reporter.checkpoint()
    if request.to == "file":
        result = _written(session, request, assembled.composition, result)
    else:
        result = result.model_copy(update={"summary": f"Assembled {result.summary}."})
    try:
        assembled.record_use()
    except ClaimantError as error:
        reporter.say(f"The items' last use was not recorded. {error.message}")
    return result.model_copy(
        update={"request_id": record_assembly(run, assembled.collected, assembled.composition)}
    )


def assembly_options(session: Session, request: AssembleRequest) -> AssemblyOptions:
    settings = session.workspace.settings
    choice = Choice(
        types=[str(name) for name in request.type],
        min_relevance=request.min_relevance and str(request.min_relevance),
        budget=request.budget or settings.token_budget,
        **request.model_dump(include={"tags", "exclude_tags", "max_evidence", "smart"}),
    )
    may_choose_mode = session.caller.is_person or settings.evidence_mode == "full"
    chosen = {
        "evidence_mode": request.evidence_mode if may_choose_mode else None,
        "mask_personal_data": request.mask_personal_data,
        "prompt_format": request.prompt_format,
    }
    shaping = shaping_settings(settings).model_copy(
        update={name: value for name, value in chosen.items() if value}
    )
    imports = [session.workspace.root / name for name in request.import_]
    return AssemblyOptions(choice, shaping, request.ask_findings, request.with_, imports)


def _refuse_contradictions(session: Session, request: AssembleRequest) -> None:
    powers = {"key": request.key, "out": request.out, "with": request.with_, "import": request.import_}
    for name in (name for name, value in powers.items() if value and not session.caller.is_person):
        raise ClaimantError(
            f"`{name}` is for the command line and the editor.",
            "Leave it out, or ask the user to assemble.",
            code=ErrorCode.FORBIDDEN,
            field=name,
        )
    if request.key is not None and request.no_sign:
        raise ClaimantError("A key and `no_sign` contradict each other.", "Give one of them.", field="key")
    if request.to != "file" and (request.key or request.out):
        raise ClaimantError(
            f"Assembling to {request.to} writes no bundle, so a key or a folder would do nothing.",
            "Leave out --key and --out, or write to a file.",
            field="to",
            editor_fix="Leave them out, or write to a file.",
        )
    if request.to == "clipboard" and session.caller is FrontEnd.CLI:
        raise ClaimantError(
            "Only the editor has a clipboard.",
            "Pipe `--to stdout` to pbcopy, wl-copy or clip.",
            field="to",
            editor_fix="",
        )


def _written(
    session: Session, request: AssembleRequest, composition: Composition, result: AssembleResult
) -> AssembleResult:
    workspace = session.workspace
    folder = workspace.root / request.out if request.out else workspace.stored("build")
    written = write_bundle(session, composition, folder, key=request.key, no_sign=request.no_sign)
    is_signed = written.signature_path is not None
    return result.model_copy(
        update={
            "summary": f"Assembled {result.summary}, {'signed' if is_signed else 'unsigned'}.",
            "written": True,
            "prompt_path": str(written.prompt_path),
            "bundle_path": str(written.bundle_path),
            "signature_path": str(written.signature_path) if is_signed else None,
            "signed": is_signed,
            "signing_key": written.fingerprint,
            "notes": result.notes + ([] if is_signed else [unsigned_note(session.caller)]),
            "prompt": None if session.caller.is_person else composition.prompt,
        }
    )


def write_bundle(
    session: Session, composition: Composition, folder: Path, *, key: str | None = None, no_sign: bool = False
) -> WrittenBundle:
    """Signs it for a person who has a key. If that fails, nothing is written."""
    signature = _signature(session, composition, key) if session.caller.is_person and not no_sign else None
    armored = signature.armored if signature else None
    # Two assemblies at once could leave one's prompt beside the other's bundle.
    with locked(folder):
        write_outputs(folder, composition.prompt, composition.bundle_bytes, armored)
    prompt_path, bundle_path, signature_path = output_paths(folder)
    if signature is None:
        return WrittenBundle(prompt_path, bundle_path, None, None)
    return WrittenBundle(prompt_path, bundle_path, signature_path, signature.fingerprint)


def unsigned_note(caller: FrontEnd) -> str:
    return f"The bundle is unsigned: its digests show damage, not who made it. {how_to_sign(caller)}"


def _signature(session: Session, composition: Composition, requested: str | None) -> Signature | None:
    if (key := choose_key(session.workspace, requested)) is None:
        return None
    try:
        data = composition.bundle_bytes
        signature = sign(data, key, BUNDLE_NAMESPACE, may_prompt=session.caller is FrontEnd.CLI)
        refuse_revoked(session.workspace, data, signature, BUNDLE_NAMESPACE)
    except ClaimantError as error:
        error.editor_fix = " ".join([*(fix for _, fix in error.fixes), "Nothing was written."])
        error.fixes.append(("no_sign", "Nothing was written; --no-sign assembles without a signature."))
        raise
    return signature
