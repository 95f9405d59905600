"""A report file as a submission, placed in the code as its tool saw it."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from lsp_server.claims.claimants.reports.files import workspace_paths
from lsp_server.claims.claimants.reports.formats import read_report
from lsp_server.claims.claimants.reports.placing import FileVersion, claim_of
from lsp_server.claims.claimants.reports.report import ToolReport
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.submissions import Submission
from lsp_server.workspace import git
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.commits import CommitFiles
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.snapshot import MAX_FILE_BYTES, SourceFile
from lsp_server.workspace.text import NotText, decode
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace

_NOTES_SHOWN = 5


def import_report(
    file: Path, workspace: Workspace, files: Collection[str], snapshot_id: Callable[[], str]
) -> Submission:
    """`files` are all the workspace's. A report that cannot be used gives a submission with a `failure`."""
    inside = file.is_relative_to(workspace.root)
    name = file.relative_to(workspace.root).as_posix() if inside else file.name
    try:
        data = read_bytes(file)
        written_ns = file.stat().st_mtime_ns
        report = read_report(data, name)
    except (ClaimantError, OSError) as error:
        return Submission(name=name, failure=str(error))
    paths = workspace_paths(report, workspace.root, files, name.rpartition("/")[0])
    memory = _FirstTexts(workspace, file, f"{hashlib.sha256(data).hexdigest()}:{written_ns}")
    named = _commit_texts(
        workspace, lambda: report.revision and git.resolve_commit(workspace.root, report.revision)
    )
    at_the_time = _commit_texts(
        workspace,
        lambda: git.try_git(
            workspace.root, "rev-list", "-1", f"--before=@{written_ns // 10**9 + 1} +0000", "HEAD"
        ),
    )
    is_of_this_snapshot = report.snapshot_id is not None and report.snapshot_id == snapshot_id()
    carried = {paths.get(path, path): text for path, text in report.texts.items()}

    def versions(path: str) -> Sequence[FileVersion]:
        now = disk_source(workspace, path) if path in files else None
        if now is None:
            return ()
        if (known := memory.texts.get(path) or carried.get(path)) is not None:
            return [FileVersion(SourceFile.of(known))]
        if is_of_this_snapshot or (workspace.root / path).stat().st_mtime_ns <= written_ns:
            committed = named(path)
            if committed is None or committed == now:
                memory.texts[path] = now.text
                return [FileVersion(now)]
        # A commit is not proof, since the tool may have run on changes that were not committed.
        committed = named(path) or at_the_time(path)
        if committed is None or committed == now:
            return [FileVersion(now, is_certain=committed is not None)]
        return [FileVersion(committed, is_certain=False), FileVersion(now, is_certain=False)]

    submission = submission_of(name, report, paths, versions, partial(is_listed_file, workspace, files))
    memory.save()
    return submission


def submission_of(
    name: str,
    report: ToolReport,
    paths: dict[str, str],
    versions: Callable[[str], Sequence[FileVersion]],
    is_here: Callable[[str], bool] = lambda _: False,
) -> Submission:
    """A file that `is_here` may still have no `versions`: it is binary, too large or in another encoding."""
    versions = cache(versions)
    by_file = sorted(report.entries, key=lambda entry: entry.region.path if entry.region else "")
    claims = []
    for entry in by_file:
        claim = claim_of(entry, lambda path: (paths[path], versions(paths[path])))
        path = claim.location.file_path
        if claim.outdated and not entry.outdated and not versions(path) and is_here(path):
            doubt = f"{path} cannot be read as text, so the place is as the report gives it."
            claim = claim.model_copy(update={"outdated": "", "is_unread": True, "doubt": doubt})
        claims.append(claim)
    notes = unread_notes(name, ((paths.get(path, path), cause) for path, cause in report.unread))
    if outdated := sum(bool(claim.outdated) for claim in claims):
        notes.append(f"{name}: {counted(outdated, 'finding')} on code that is not here, or has changed")
    return Submission(name=name, claims=claims, failure=report.failure, tools=report.tools, notes=notes)


def unread_notes(name: str, unread: Iterable[tuple[str, str]]) -> list[str]:
    causes: dict[str, str] = {}
    for path, cause in unread:
        causes.setdefault(
            path or cause, f"{name} did not read {path}: {cause}" if path else f"{name}: {cause}"
        )
    notes = sorted(" ".join(note.split()) for note in causes.values())
    rest = len(notes) - _NOTES_SHOWN
    return notes if rest <= 1 else [*notes[:_NOTES_SHOWN], f"{name} did not read {rest:,} more files"]


def is_listed_file(workspace: Workspace, files: Collection[str], path: str) -> bool:
    file = workspace.root / path
    return path in files and file.is_file() and not file.is_symlink()


def disk_source(workspace: Workspace, path: str) -> SourceFile | None:
    """What a tool that reads the disk sees, whatever is in the editor."""
    try:
        return _source(path, read_bytes(workspace.root / workspace.relative(path), MAX_FILE_BYTES))
    except ClaimantError:
        return None


def _source(path: str, data: bytes) -> SourceFile | None:
    try:
        return SourceFile.of(decode(data, path))
    except NotText:
        return None


def _commit_texts(workspace: Workspace, find: Callable[[], str | None]) -> Callable[[str], SourceFile | None]:
    @cache
    def files() -> CommitFiles | None:
        try:
            return CommitFiles(workspace.root, commit) if (commit := find()) else None
        except ClaimantError:
            return None

    @cache
    def text(path: str) -> SourceFile | None:
        with contextlib.suppress(ClaimantError):
            if (held := files()) and path in held.paths and held.sizes([path])[path] <= MAX_FILE_BYTES:
                return _source(path, held.contents([path])[path])
        return None

    return text


class _FirstTexts:
    """The files as they were when a report was first read, so that its findings can follow later edits."""

    def __init__(self, workspace: Workspace, report: Path, stamp: str) -> None:
        self._cache = DiskCache(workspace.cache_dir, "imports", "1")
        self._entry = str(report), stamp
        self.texts: dict[str, str] = json.loads(self._cache.get(*self._entry) or b"{}")
        self._stored = len(self.texts)

    def save(self) -> None:
        # Without it, a later edit makes the findings doubtful, and never wrong.
        if len(self.texts) > self._stored:
            self._cache.write([(*self._entry, json.dumps(self.texts).encode())])
