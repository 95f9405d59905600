"""Secrets that a tool or a report has pointed out, kept by digest so that later commands mask them too."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from lsp_server.claims.store import write_model, writing
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.submissions import Submission
from lsp_server.redaction.claimed import claimed_secrets, is_about_a_secret
from lsp_server.redaction.files import file_of
from lsp_server.redaction.reported import Reported, digest_of, with_digests
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.workspace import Workspace


class _Remembered(Contract):
    format_version: Literal[1] = 1
    digests: dict[str, list[str]] = {}
    """Of the secrets in each file."""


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


def remember_secrets(workspace: Workspace, submissions: Iterable[Submission]) -> None:
    """So that later commands mask them too, although they are not given the report or the tool."""
    added = defaultdict(set)
    for path, value in secrets_in(workspace, submissions):
        added[path].add(digest_of(value))
    known = _remembered(workspace).digests if added else {}
    if all(digests <= set(known.get(path, ())) for path, digests in added.items()):
        return
    with contextlib.suppress(ClaimantError), writing(workspace):
        known = _remembered(workspace).digests
        joined = {path: sorted({*known.get(path, ()), *digests}) for path, digests in added.items()}
        write_model(_file(workspace), _Remembered(digests=known | joined), private=True)


def secrets_in(workspace: Workspace, submissions: Iterable[Submission]) -> Iterator[Reported]:
    # This loads the engine, which commands that only mask have no use for.
    from lsp_server.claims.claimants.outside import location_now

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


def _remembered(workspace: Workspace) -> _Remembered:
    try:
        return _Remembered.model_validate_json(_file(workspace).read_bytes())
    except (OSError, ValidationError):
        return _Remembered()


def _file(workspace: Workspace) -> Path:
    return workspace.state_dir / "reported_secrets.json"
