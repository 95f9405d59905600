"""`flow assemble`."""

from collections.abc import Iterator
from functools import cache

from lsp_server.bundle import assembly
from lsp_server.bundle.assembly import Composition, Findings
from lsp_server.bundle.outputs import output_paths, write_outputs
from lsp_server.bundle.selection import OverBudget
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.redaction.masker import Masker
from lsp_server.service.bundles.composing import Gathered, gather
from lsp_server.service.bundles.messages import AssembleRequest, AssembleResult, ItemCost
from lsp_server.service.bundles.pins import Pinned, pinned
from lsp_server.service.bundles.replay import record
from lsp_server.service.context import Context
from lsp_server.service.operation import FrontEnd
from lsp_server.service.runs.recording import Run
from lsp_server.signing.keys import HOW_TO_SIGN, choose_key
from lsp_server.signing.ssh import BUNDLE_NAMESPACE, Signature, sign
from lsp_server.workspace.locking import locked
from lsp_server.workspace.text import split_lines
from lsp_server.workspace.wording import counted


def assemble(context: Context, request: AssembleRequest) -> AssembleResult:
    _refuse_contradictions(context, request)
    run = Run(context, "assemble", request.model_dump(mode="json", exclude_defaults=True))
    collection = pinned(context, request)
    gathered, findings = gather(context, request, collection.pins, collection.task)
    _refuse_shifted_code(collection, gathered)
    try:
        composition = assembly.assemble(gathered.material, findings, gathered.texts)
    except OverBudget as error:
        if not request.dry_run:
            raise
        return _preview_of_too_much(collection, gathered, findings, error)
    result = _described(collection, gathered, findings, composition)
    if request.dry_run:
        return result.model_copy(update={"summary": f"Would assemble {result.summary}."})
    context.reporter.checkpoint()
    if request.to == "file":
        result = _written(context, request, composition, result)
    else:
        result = result.model_copy(update={"summary": f"Assembled {result.summary}."})
    try:
        collection.desk.record_use(collection.items[item.evidence_id] for item in composition.included)
    except ClaimantError as error:
        context.reporter.say(f"The items' last use was not recorded. {error.message}")
    return result.model_copy(update={"request_id": record(run, gathered, composition)})


def _refuse_contradictions(context: Context, request: AssembleRequest) -> None:
    powers = {"key": request.key, "out": request.out, "with": request.with_, "import": request.import_}
    for name in (name for name, value in powers.items() if value and not context.is_person):
        raise ClaimantError(
            f"`{name}` is for the command line and the editor.",
            "Leave it out, or ask the user to assemble.",
            code=ErrorCode.FORBIDDEN,
            field=name,
        )
    if request.key is not None and request.no_sign:
        raise ClaimantError("--key and --no-sign contradict each other.", "Pass one of them.", field="key")
    if request.to != "file" and (request.key or request.out):
        raise ClaimantError(
            f"--to {request.to} writes no bundle, so --key and --out would do nothing.",
            "Leave them out, or write to a file.",
            field="to",
        )
    if request.to == "clipboard" and context.caller is FrontEnd.CLI:
        raise ClaimantError(
            "Only the editor has a clipboard.", "Pipe `--to stdout` to pbcopy, wl-copy or clip.", field="to"
        )


def _refuse_shifted_code(collection: Pinned, gathered: Gathered) -> None:
    """A file that changed between being searched and being read would put a pin on the wrong lines."""
    texts = gathered.texts
    lines_of = cache(lambda path: split_lines(texts[path]))
    for pin in (pin for pin in collection.pins if pin.is_found and pin.file_path in texts):
        lines = lines_of(pin.file_path)[pin.start_line - 1 : pin.end_line]
        if "\n".join(lines) != collection.found_texts[pin.evidence_id]:
            raise ClaimantError(
                f"{pin.file_path} changed during assembly. Nothing was written.",
                "Assemble again.",
                code=ErrorCode.CONFLICT,
            )


def _preview_of_too_much(
    collection: Pinned, gathered: Gathered, findings: Findings, error: OverBudget
) -> AssembleResult:
    """The costs are wanted most when they are too high."""
    choice = gathered.material.choice.model_copy(update={"budget": error.needed})
    least = assembly.assemble(
        gathered.material.model_copy(update={"choice": choice}), findings, gathered.texts
    )
    return _described(collection, gathered, findings, least).model_copy(update={"summary": str(error)})


def _written(
    context: Context, request: AssembleRequest, composition: Composition, result: AssembleResult
) -> AssembleResult:
    workspace = context.workspace
    folder = workspace.root / request.out if request.out else workspace.stored("build")
    signature = _signature(context, request, composition)
    armored = signature.armored if signature else None
    # Two assemblies at once could leave one's prompt beside the other's bundle.
    with locked(folder):
        write_outputs(folder, composition.prompt, composition.bundle_bytes, armored)
    prompt_path, bundle_path, signature_path = output_paths(folder)
    how_to_sign = HOW_TO_SIGN if context.is_person else "Only a person can sign it."
    unsigned = [f"The bundle is unsigned: its digests show damage, not who made it. {how_to_sign}"]
    return result.model_copy(
        update={
            "summary": f"Assembled {result.summary}, {'signed' if signature else 'unsigned'}.",
            "written": True,
            "prompt_path": str(prompt_path),
            "bundle_path": str(bundle_path),
            "signature_path": str(signature_path) if signature else None,
            "signed": signature is not None,
            "signing_key": signature and signature.fingerprint,
            "notes": result.notes + ([] if signature else unsigned),
            "prompt": None if context.is_person else composition.prompt,
        }
    )


def _signature(context: Context, request: AssembleRequest, composition: Composition) -> Signature | None:
    key = choose_key(context.workspace, request.key) if context.is_person and not request.no_sign else None
    if key is None:
        return None
    try:
        return sign(
            composition.bundle_bytes, key, BUNDLE_NAMESPACE, may_prompt=context.caller is FrontEnd.CLI
        )
    except ClaimantError as error:
        error.fixes.append(("no_sign", "Nothing was written; --no-sign assembles without a signature."))
        raise


def _described(
    collection: Pinned, gathered: Gathered, findings: Findings, composition: Composition
) -> AssembleResult:
    pins = {pin.evidence_id: pin for pin in collection.pins}
    masker, budget = (
        Masker.of(gathered.material.settings, gathered.material.reported),
        gathered.material.choice.budget,
    )

    def left_out(name: str, reason: str) -> ItemCost:
        pin, item = pins[name], composition.quoted.get(name)
        return ItemCost(
            evidence_id=name,
            title=item.title if item else masker.text(pin.title),
            place=pin.place,
            status=pin.status,
            tokens=item.tokens if item else None,
            reason=reason,
        )

    parts = [counted(len(composition.included), "item")]
    parts += [f"and {counted(len(composition.claims), 'claim')}"] * bool(composition.claims)
    parts += [f"in {composition.tokens:,}", f"of {budget:,} tokens" if budget else "tokens"]
    asides = [f"{len(composition.left_out):,} left out"] * bool(composition.left_out)
    asides += [f"{counted(composition.masked, 'place')} masked"] * bool(composition.masked)
    return AssembleResult(
        summary=" ".join(parts) + (f" ({', '.join(asides)})" if asides else ""),
        digest=composition.digest,
        tokens=composition.tokens,
        budget=budget,
        masked=composition.masked,
        claims=len(composition.claims),
        included=[
            ItemCost(place=item.place, **item.model_dump(include=set(ItemCost.model_fields)))
            for item in composition.included
        ],
        left_out=[left_out(name, reason) for name, reason in composition.left_out.items()],
        notes=[*collection.notes, *findings.notes, *_cautions(collection, composition)],
        prompt=composition.prompt,
    )


def _cautions(collection: Pinned, composition: Composition) -> Iterator[str]:
    for status, consequence in (
        ("changed", "Changed since it was pinned, and quoted as it is now"),
        ("ambiguous", "Matching several places, so the stored text is quoted"),
        ("lost", "No longer found, so the stored text is quoted"),
    ):
        if names := [f"E{item.evidence_id}" for item in composition.included if item.status == status]:
            yield f"{consequence}: {', '.join(names)}. See `claimant evidence refresh`."
    for item in composition.included:
        if (state := collection.items[item.evidence_id].state) != "active":
            yield f"E{item.evidence_id} is not active ({state}), but is included because {item.reason}."
