"""`evidence add`, `draft`, `template` and `import`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.traces import Direction
from lsp_server.evidence.adding import PinOptions, add_item, usual_relevance
from lsp_server.evidence.claim_paths import pin_claim
from lsp_server.evidence.gathering.finding import plan_for_trace
from lsp_server.evidence.gathering.flows import pin_plan
from lsp_server.evidence.importing import import_annotations
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.results import Change
from lsp_server.evidence.vocabulary import MAX_ID, EvidenceType, Relation, State
from lsp_server.operations.evidence.fields import (
    FlowName,
    Ids,
    IncludeIgnored,
    OptionalRelevance,
    OptionalType,
    Prose,
    Tags,
    Title,
    Why,
)
from lsp_server.operations.request import Cli, Metavar, Request, Short
from lsp_server.session import Session
from lsp_server.workspace.files import read_text
from lsp_server.workspace.text import split_lines

_SOURCE_HELP = (
    "FILE, FILE::FIRST,LAST, FILE::FIRST (to the end), FILE:FIRST-LAST or FILE::Class.method, then any #tags."
)


class _PinFields(Request):
    why: Why = None
    tags: Tags = Field(default=None, description="Labels to find and filter it by.")
    relevance: OptionalRelevance = Field(
        default=None, description="How much it matters. The default is medium."
    )
    note: Prose = Field(default=None, description="What else a reader should know.")
    title: Title = None
    rank: int | None = Field(
        default=None, ge=0, le=MAX_ID, description="Its id, in place of the next free one."
    )
    relates: Ids = Field(default=None, description="Items that it is connected with.")
    depends_on: Ids = Field(default=None, description="Items that must be read before it.")
    supports: Ids = Field(default=None, description="Items that it backs up.")
    contradicts: Ids = Field(default=None, description="Items that it conflicts with.")
    supersedes: Ids = Field(default=None, description="Items that it replaces. They are archived.")
    auto_tag: bool = Field(
        default=False,
        description="Suggest tags, and a type and relevance, from the reason, the code and related items.",
    )
    accept_tags: bool | None = Field(default=None, description="Answer the question that --auto-tag asks.")
    flow: FlowName = None
    include_ignored: IncludeIgnored = None

    def options(self, kind: EvidenceType | None) -> PinOptions:
        same = ("why", "relevance", "note", "title", "rank", "auto_tag", "accept_tags", "include_ignored")
        return PinOptions(
            type=kind,
            tags=self.tags or (),
            relations={relation: getattr(self, relation.option) or () for relation in Relation},
            **{name: getattr(self, name) for name in same},
        )


class DraftRequest(_PinFields):
    """A draft enters no bundle. It becomes active when its file is saved with a justification."""

    source: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(default=None, description=_SOURCE_HELP)
    type: Annotated[OptionalType, Short("-t")] = Field(
        default=None, description="The kind of evidence. The default follows from the path."
    )


class AddRequest(DraftRequest):
    """Writes one file under ctx/evidence/, which holds a copy of the code with its secrets masked."""

    claim: Annotated[str | None, Metavar("CLAIM_ID")] = Field(
        default=None, description="In place of a source: pin each step of this claim's path."
    )
    trace: Annotated[str | None, Cli.PATH, Metavar("FILE:LINE[:COLUMN]")] = Field(
        default=None, description="In place of a source: pin the functions on the trace from this place."
    )
    direction: Direction = Field(default=Direction.BACK, description="Of the trace.")


class TemplateRequest(_PinFields):
    """Sets the type, its tag and its relevance, and asks for what is not given."""

    name: Annotated[OptionalType, Cli.POSITIONAL] = Field(
        default=None, description="bug, feature, context, test, config, docs, dependency or example."
    )
    source: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(default=None, description=_SOURCE_HELP)


class Drafted(Change):
    path: str = Field(description="The draft's file, absolute.")
    line: int = Field(description="From 0: where the justification is typed.")
    column: int


class ImportRequest(Request):
    """Each location or step becomes an item, related to the one before. Resolved entries are archived.

    What is already there is not imported twice. A tour's commands are never run.
    """

    file: Annotated[str, Cli.POSITIONAL, Cli.PATH] = Field(description="A .weaudit or .tour file.")
    flow: FlowName = None
    include_ignored: IncludeIgnored = None


def add(session: Session, request: AddRequest, reporter: Reporter) -> Change:
    given = [name for name in ("source", "claim", "trace") if getattr(request, name) is not None]
    if given[1:]:
        raise ClaimantError(
            f"Both a {given[0]} and a {given[1]} are given.", "Give one of them.", field=given[1]
        )
    if request.claim is None and request.trace is None:
        return _add_source(session, request, State.ACTIVE, reporter)
    if request.why is not None and not request.why.strip():
        raise ClaimantError("The justification is empty.", "Write one, or give none at all.", field="why")
    options = request.options(request.type)
    if request.claim is None:
        plan = plan_for_trace(session.checker, request.trace or "", request.direction, reporter)
        return pin_plan(session.collection(request.flow), plan, options)
    judgement, claim = session.checker.find(request.claim, reporter)
    return pin_claim(session.collection(request.flow), judgement, claim, options)


def draft(session: Session, request: DraftRequest, reporter: Reporter) -> Drafted:
    change = _add_source(session, request, State.DRAFT, reporter)
    path = change.evidence[0].path
    lines = split_lines(read_text(Path(path)))
    line = next(number for number, text in enumerate(lines) if text.startswith("justification:"))
    return Drafted(**dict(change), path=path, line=line, column=len("justification: "))


def template(session: Session, request: TemplateRequest, reporter: Reporter) -> Change:
    kind = request.name
    if kind is None:
        choices = {f"{k.short_name}: {k.meaning}": k for k in EvidenceType if k is not EvidenceType.LEGACY}
        names = ", ".join(k.short_name for k in choices.values())
        raise InputNeeded("Which template?", f"Name one of {names}.", field="name", choices=choices)
    if request.source is None:
        raise InputNeeded("Which code? (such as app/db.py::10,14)", "Give it after the name.", field="source")
    if request.why is None:
        pinner = Pinner(session.collection(), include_ignored=request.include_ignored)
        pinner.pin(pinner.selector(request.source))
        raise InputNeeded(kind.question, "Say it with --why.", field="why")
    if reporter.can_ask and request.tags is None:
        raise InputNeeded(f"Tags beside {kind.short_name}? (a,b or - for none)", "Give --tags.", field="tags")
    if reporter.can_ask and request.relates is None and session.collection().collection.items:
        raise InputNeeded("Related items? (110,120 or - for none)", "Give --relates.", field="relates")
    tags, relevance = [kind.short_name, *(request.tags or ())], request.relevance or usual_relevance(kind)
    options = replace(request.options(kind), tags=tags, relevance=relevance)
    return add_item(session.collection(request.flow), request.source, options, State.ACTIVE, reporter)


def import_file(session: Session, request: ImportRequest, reporter: Reporter) -> Change:
    view, path = session.collection(request.flow), session.workspace.root / request.file
    return import_annotations(view, path, reporter, include_ignored=bool(request.include_ignored))


def _add_source(session: Session, request: DraftRequest, state: State, reporter: Reporter) -> Change:
    if request.source is None:
        raise ClaimantError(
            "There is nothing to pin.",
            f"Give a source: {_SOURCE_HELP}",
            field="source",
            editor_fix="Select some code first.",
        )
    view = session.collection(request.flow)
    return add_item(view, request.source, request.options(request.type), state, reporter)
