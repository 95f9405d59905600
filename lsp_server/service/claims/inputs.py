"""Everything but the code that a judgement depends on, and reading it from the workspace."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TypeVar

from lsp_server.advice.adviser import read_policies
from lsp_server.arbitration.arbiter import Decisions
from lsp_server.arbitration.preferences import EVERYWHERE, path_matcher
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.feedback import FeedbackEvent, Verdict
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.settings import Settings
from lsp_server.contracts.settings.claims import Override
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.engine.api import AUDITED_NULL_DEREF, Options, TemplateFile
from lsp_server.service.claims.known_secrets import pointed_out_earlier
from lsp_server.service.claims.shelf import CLAIMS, VERDICTS, Shelf, Stored
from lsp_server.service.context import Context
from lsp_server.service.operation import FrontEnd
from lsp_server.workspace.files import MAX_TOML_BYTES, parse_toml, read_text
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.workspace import Workspace

_Model = TypeVar("_Model", bound=Contract)

TEMPLATES = "ctx/templates"
_MAX_PROBLEMS_SHOWN = 10
# The settings with which a repository could hide its own faults.
SUPPRESSING_SETTINGS = ("exclude", "source_roots", "min_basis", "disable", "severity", "overrides")
# Those with which it could switch off a claimant that the user relies on.
_CLAIMANTS = ("tools", "imports", "semgrep_rules")


class Inputs(Decisions):
    options: Options = Options()
    submissions: list[Submission] = []
    other_files: dict[str, str] = {}
    """The text of the files that submissions name and that a snapshot may not hold."""
    present_files: list[str] = []
    """The files that verdicts and the baseline name and that still exist."""
    proposals: list[FeedbackEvent] = []
    policies: dict[str, str] = {}
    paths: list[str] = []
    """Report only on these files and folders."""
    notes: list[str] = []


def settings_for(workspace: Workspace, *, repo_suppressions: bool = True) -> Settings:
    if repo_suppressions:
        return workspace.settings
    users_own = workspace.loaded_settings.users_own
    settings = workspace.settings
    own = {key: getattr(users_own, key) for key in SUPPRESSING_SETTINGS}
    both = {key: list(dict.fromkeys(getattr(users_own, key) + getattr(settings, key))) for key in _CLAIMANTS}
    return settings.model_copy(update=own | both)


def resident_inputs(context: Context) -> Inputs:
    """For the engine that this caller most likely has in memory, provided that it follows data."""
    mode = context.workspace.settings.editor_mode
    is_resident = context.caller is FrontEnd.LSP and mode is not Mode.QUICK
    return gather_inputs(context, mode=mode if is_resident else Mode.DEEP)


def gather_inputs(
    context: Context,
    *,
    mode: Mode = Mode.DEEP,
    templates: Sequence[str] = (),
    repo_suppressions: bool = True,
    personal: bool = False,
) -> Inputs:
    """`templates` are ids or files. `personal` adds what agents have submitted and proposed here."""
    workspace, shelf = context.workspace, context.residence.kept(Shelf)
    settings = settings_for(workspace, repo_suppressions=repo_suppressions)
    problems: list[ClaimantError] = []

    def items(stored: Stored[_Model]) -> list[_Model]:
        problems.extend(stored.problems)
        return list(stored.items.values())

    verdicts = items(shelf.folder(workspace.stored(VERDICTS), Verdict, VERDICTS)) if repo_suppressions else []
    baseline = items(shelf.baseline()) if repo_suppressions else []
    submissions = _peoples_claims(context)
    proposals = []
    if personal:
        submissions += items(shelf.folder(submissions_folder(workspace), Submission, "submitted claims"))
        proposals = [
            each.event for each in items(shelf.folder(proposals_folder(workspace), Verdict, "proposals"))
        ]
    marks = [*(verdict.subject for verdict in verdicts), *(entry.subject for entry in baseline)]
    notes = [f"{problem} Until then it does not count." for problem in problems[:_MAX_PROBLEMS_SHOWN]]
    if len(problems) > _MAX_PROBLEMS_SHOWN:
        notes.append(f"{len(problems) - _MAX_PROBLEMS_SHOWN:,} more could not be read either.")
    inputs = Inputs.model_construct(
        options=_options(context, settings, mode, templates, trust_sanitizers=repo_suppressions),
        verdicts=verdicts,
        baseline=baseline,
        overrides=_overrides(settings),
        min_basis=settings.min_basis,
        repo_suppressions=repo_suppressions,
        present_files=present_files(workspace, (mark.file_path for mark in marks if mark)),
        reported=pointed_out_earlier(context),
        proposals=proposals,
        policies=read_policies(workspace) if repo_suppressions else {},
        notes=notes,
    )
    return with_submissions(context, inputs, submissions)


def with_submissions(context: Context, inputs: Inputs, submissions: Iterable[Submission]) -> Inputs:
    workspace = context.workspace
    added = [_tidied(submission, workspace) for submission in submissions]
    claims = [claim for submission in added for claim in submission.claims if not claim.outdated]
    named = {claim.location.file_path for claim in claims}
    named |= {step.location.file_path for claim in claims for path in claim.paths for step in path}
    excluded = _excluded(workspace.settings.exclude, named)
    texts = dict(inputs.other_files)
    for path in sorted(named - texts.keys()):
        if kind_of(path) != "python" or path in excluded:
            with contextlib.suppress(ClaimantError):
                texts[path] = workspace.read_text(path)
    return inputs.model_copy(update={"submissions": [*inputs.submissions, *added], "other_files": texts})


def present_files(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """Those that have not been deleted, whether they are checked out or not."""
    named = set(paths)
    missing = {path for path in named if not os.path.lexists(f"{workspace.root}/{path}")}
    deleted = set(filterfalse(workspace.listing().lacks, missing)) if missing else missing
    return sorted(named - deleted)


def submissions_folder(workspace: Workspace) -> Path:
    return workspace.state_dir / "claims"


def proposals_folder(workspace: Workspace) -> Path:
    return workspace.state_dir / "proposals"


def _excluded(patterns: Sequence[str], paths: Iterable[str]) -> set[str]:
    return set(filter(path_matcher(tuple(patterns)), paths)) if patterns else set()


def _tidied(submission: Submission, workspace: Workspace) -> Submission:
    """A model writes paths as it likes, and must not learn from its verdicts what a forbidden file holds."""
    if not any(claim.kind == "model" for claim in submission.claims):
        return submission
    from lsp_server.redaction.forbidden import is_forbidden

    def tidy(claim: OutsideClaim) -> OutsideClaim:
        try:
            path = workspace.relative(claim.location.file_path.replace("\\", "/"))
        except ClaimantError:
            return claim
        if is_forbidden(path, workspace.settings):
            return claim.model_copy(update={"quote": "", "doubt": f"{path} may not be read for a model."})
        if path == claim.location.file_path:
            return claim
        return claim.model_copy(update={"location": claim.location.model_copy(update={"file_path": path})})

    claims = [tidy(claim) if claim.kind == "model" else claim for claim in submission.claims]
    return submission.model_copy(update={"claims": claims})


def _peoples_claims(context: Context) -> list[Submission]:
    folder = context.workspace.stored(CLAIMS)
    if not folder.is_dir():
        return []
    from lsp_server.anchors.anchor import Anchor
    from lsp_server.anchors.locator import Locator
    from lsp_server.claimants.people import PersonClaim

    chosen = partial(context.workspace.counted, folder)
    stored = context.residence.kept(Shelf).folder(folder, PersonClaim, CLAIMS, chosen)
    view = context.residence.kept(Locator).view()
    claims = [claim.as_claim(view.locate(Anchor.from_json(claim.anchor))) for claim in stored.items.values()]
    # A verdict that cannot be read hides nothing, but a finding that cannot be read would let a check pass.
    unread = stored.problems
    more = f" {len(unread) - 1:,} more could not be read either." if len(unread) > 1 else ""
    return [Submission(name=CLAIMS, claims=claims, failure=f"{unread[0]}{more}" if unread else None)]


def _overrides(settings: Settings) -> list[Override]:
    overrides = []
    if settings.disable or settings.severity:
        overrides.append(Override(paths=EVERYWHERE, disable=settings.disable, severity=settings.severity))
    if settings.exclude:
        # The engine never sees these files, but an imported report can name them.
        overrides.append(Override(paths=settings.exclude, disable=["*"]))
    return overrides + settings.overrides


def _options(
    context: Context, settings: Settings, mode: Mode, wanted: Sequence[str], *, trust_sanitizers: bool
) -> Options:
    workspace = context.workspace
    names = sorted(file.name for file in workspace.stored(TEMPLATES).glob("*.toml") if file.name[0] != ".")
    names = workspace.counted(workspace.stored(TEMPLATES), names)
    files = {workspace.stored(f"{TEMPLATES}/{name}").resolve(): f"{TEMPLATES}/{name}" for name in names}
    templates = {file: _template(file, name) for file, name in files.items()}
    only = []
    for name in wanted:
        if not (name.endswith(".toml") or "/" in name or os.sep in name):
            only.append(name)
            continue
        file = readable_by_caller(context, name)
        shown = (
            file.relative_to(workspace.root).as_posix() if file.is_relative_to(workspace.root) else file.name
        )
        template = templates[file] = templates.get(file) or _template(file, shown)
        # The engine refuses a template without an id, and says where it is wrong.
        with contextlib.suppress(ClaimantError, KeyError):
            only.append(str(parse_toml(template.text, shown)["id"]))
    return Options(
        mode=Mode.AUDIT if AUDITED_NULL_DEREF in only else mode,
        only=tuple(dict.fromkeys(only)),
        templates=tuple(templates.values()),
        trust_sanitizers=trust_sanitizers,
        source_roots=tuple(settings.source_roots),
        untrusted_local_input=settings.untrusted_local_input,
    )


def readable_by_caller(context: Context, path: str) -> Path:
    """A person may name any file; an agent, only one in the workspace."""
    workspace = context.workspace
    if "\0" in path:
        raise ClaimantError(f"{path!r} is not a path.", "Remove the NUL character.")
    return Path(os.path.realpath(workspace.root / (path if context.is_person else workspace.relative(path))))


def _template(file: Path, name: str) -> TemplateFile:
    return TemplateFile(name, read_text(file, MAX_TOML_BYTES, name))
