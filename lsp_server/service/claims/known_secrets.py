"""What the masker is told at its start: every secret that a report, a tool or a person has pointed out."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.submissions import Submission
from lsp_server.redaction.claimed import claimed_secrets, is_about_a_secret
from lsp_server.redaction.files import file_of
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.reported import Reported, digest_of, under_masks, with_digests
from lsp_server.redaction.syntax import Syntax
from lsp_server.service.claims.shelf import CLAIMS, Shelf, write_model, writing
from lsp_server.service.context import Context
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.anchors.anchor import Anchor, Placement

STORED_MASKED = "What you wrote holds a secret. It is stored masked, because the file gets committed."
# Git usually ignores these, so that the workspace does not list them.
_LOCAL_SETTINGS = (".env", ".env.*", "*.env", "*settings*.py", "*/*settings*.py", "*secret*", "instance/*")


class _Remembered(Contract):
    format_version: Literal[1] = 1
    digests: dict[str, list[str]] = {}
    """Of the secrets in each file."""


def masker_for_storing(context: Context) -> Masker:
    """For what goes into `ctx/`. No setting turns it off, since those files get committed."""
    return Masker(reported_secrets(context))


def masker_for_showing(context: Context) -> Masker:
    return Masker.of(context.workspace.settings, reported_secrets(context))


def masked_prose(workspace: Workspace, masker: Masker, text: str) -> str:
    """What a person or an agent wrote, which may quote a secret from anywhere in the workspace."""
    masker.learn_about(text, files_with_secrets(workspace))
    return masker.prose(text)


def files_with_secrets(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """The path and text of each file of code or configuration. Nothing is read until it is asked for."""
    listed = [path for path in workspace.paths() if not path.startswith(("ctx/", "build/"))]
    local = [
        file.relative_to(workspace.root).as_posix()
        for name in _LOCAL_SETTINGS
        for file in workspace.root.glob(name)
    ]
    for path in dict.fromkeys([*listed, *sorted(local)]):
        if (
            path in local
            or Syntax.of(path) is not Syntax.TEXT
            or path.endswith((".sh", ".xml", "Dockerfile"))
        ):
            with contextlib.suppress(ClaimantError):
                yield path, workspace.read_text(path)


def reported_secrets(context: Context) -> list[Reported]:
    workspace = context.workspace
    found = set(pointed_out_earlier(context))
    if workspace.settings.imports:
        from lsp_server.service.claims.outside import import_files, read_imports

        found.update(_in_submissions(workspace, read_imports(context, None, import_files(workspace))))
    return sorted(found)


def pointed_out_earlier(context: Context) -> list[Reported]:
    """Those for which no report must be read."""
    return sorted({*_in_peoples_claims(context), *context.residence.kept(RememberedSecrets).now()})


class RememberedSecrets:
    """Searching a file digests each of its words, so what was found is kept while the file has it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._searched: dict[str, tuple[tuple[str, list[str]], set[str]]] = {}

    def now(self) -> Iterator[Reported]:
        for path, digests in _remembered(self._workspace).digests.items():
            with contextlib.suppress(ClaimantError):
                yield from (Reported(path, value) for value in self._values_in(path, digests))

    def _values_in(self, path: str, digests: list[str]) -> set[str]:
        text = self._workspace.read_text(path)
        earlier, values = self._searched.get(path, (None, set()))
        are_all_found = {digest_of(value) for value in values if value in text} == set(digests)
        if not are_all_found and earlier != (text, digests):
            values = with_digests(text, set(digests))
            self._searched[path] = (text, digests), values
        return values


def in_pin(anchor: "Anchor", placement: "Placement") -> list[Reported]:
    """What was a secret when it was pinned stays one, also for those who lack the report that said so."""
    values = under_masks(anchor.text, anchor.masked, placement.text) if placement.file_path else ()
    return sorted({Reported(placement.file_path or "", value) for value in values})


def remember_secrets(workspace: Workspace, submissions: Iterable[Submission]) -> None:
    """So that later commands mask them too, although they are not given the report or the tool."""
    added = defaultdict(set)
    for path, value in _in_submissions(workspace, submissions):
        added[path].add(digest_of(value))
    known = _remembered(workspace).digests if added else {}
    if all(digests <= set(known.get(path, ())) for path, digests in added.items()):
        return
    with contextlib.suppress(ClaimantError), writing(workspace):
        known = _remembered(workspace).digests
        joined = {path: sorted({*known.get(path, ()), *digests}) for path, digests in added.items()}
        write_model(_file(workspace), _Remembered(digests=known | joined), private=True)


def _in_submissions(workspace: Workspace, submissions: Iterable[Submission]) -> Iterator[Reported]:
    from lsp_server.claimants.outside import location_now

    by_file = defaultdict(list)
    for said in (claim for submission in submissions for claim in submission.claims):
        if is_about_a_secret(said):
            by_file[said.location.file_path].append(said)
    for path, claims in by_file.items():
        with contextlib.suppress(ClaimantError):
            source = SourceFile.of(workspace.read_text(path))
            file = file_of(source.text, path)
            places = filter(None, (location_now(said, source) for said in claims))
            for span in (span for place in places for span in claimed_secrets(file, place)):
                if span not in file.credentials_between(*span):
                    lines = map(str.strip, source.text[slice(*span)].split("\n"))
                    yield from (Reported(path, line) for line in lines if line)


def _in_peoples_claims(context: Context) -> Iterator[Reported]:
    folder = context.workspace.store / CLAIMS
    if not folder.is_dir():
        return
    from lsp_server.anchors.anchor import Anchor
    from lsp_server.anchors.locator import Locator
    from lsp_server.claimants.people import PersonClaim

    view = context.residence.kept(Locator).view()
    stored = context.residence.kept(Shelf).folder(context.workspace.stored(CLAIMS), PersonClaim, CLAIMS)
    for claim in stored.items.values():
        if (anchor := Anchor.from_json(claim.anchor)).masked:
            yield from in_pin(anchor, view.locate(anchor))


def _remembered(workspace: Workspace) -> _Remembered:
    try:
        return _Remembered.model_validate_json(_file(workspace).read_bytes())
    except (OSError, ValidationError):
        return _Remembered()


def _file(workspace: Workspace) -> Path:
    return workspace.state_dir / "reported_secrets.json"
