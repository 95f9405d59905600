"""What a change introduced since the merge base."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from lsp_server.anchors.sightings import fitted, sight
from lsp_server.claims.added_suppressions import added_suppressions
from lsp_server.claims.claimants.rules import is_advisory
from lsp_server.claims.external import ExternalClaimants
from lsp_server.claims.inputs import Inputs, present_files
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.judging import judge
from lsp_server.claims.known_secrets import KnownSecrets
from lsp_server.claims.routes.earlier import earlier_routes
from lsp_server.claims.store import ClaimStore
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import BUILT_IN_TOOLS, Settings
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.engine.api import EngineHandle
from lsp_server.redaction.routes import mask_changes
from lsp_server.workspace import git
from lsp_server.workspace.commits import CommitFiles
from lsp_server.workspace.scanner import commit_snapshot
from lsp_server.workspace.snapshot import MAX_FILE_BYTES, Snapshot, SourceFile
from lsp_server.workspace.text import NotText, decode
from lsp_server.workspace.workspace import Workspace

_LEAST_LIKENESS = 0.5
_MOST_COMPARISONS = 250_000


class Comparison:
    def __init__(self, workspace: Workspace, revision: str, snapshot: Snapshot, settings: Settings) -> None:
        self._workspace, self._snapshot, self._settings = workspace, snapshot, settings
        self.base = merge_base(workspace, revision)
        # What is not checked out is left out of both sides, so that it changes neither.
        self._listing = workspace.listing()
        self._base_files = CommitFiles(workspace.root, self.base, lambda path: not self._listing.lacks(path))
        self._base_snapshot = commit_snapshot(self._base_files, settings.exclude)

    def with_earlier_claims(
        self, inputs: Inputs, engine: EngineHandle, external: ExternalClaimants, reporter: Reporter
    ) -> Inputs:
        """The inputs, with the claims that the merge base had already."""
        now = self._sources_now(inputs)
        renames = self._renames(now)
        rerun = [
            each.name
            for each in inputs.submissions
            if each.name in BUILT_IN_TOOLS
            and each.name not in self._settings.tool_commands
            and not each.failure
        ]
        # Another tool's report cannot be had for the base. Its finding is old if its lines were there.
        carried = [each for each in inputs.submissions if each.name not in rerun]
        submissions = [
            *external.submissions(
                self._base_snapshot, reporter, rerun, repo_suppressions=inputs.repo_suppressions
            ),
            *(
                Submission(
                    name=each.name, claims=_carried_back(self._datable(each.claims, now), now, renames)
                )
                for each in carried
            ),
        ]
        other_files = self.texts_at_base(renames.get(path, path) for path in inputs.other_files)
        before = Inputs(
            options=inputs.options, submissions=submissions, other_files=other_files, repo_suppressions=False
        )
        judgement = judge(engine, self._base_snapshot, before, reporter)
        earlier = judgement.as_earlier(self.base[:10])
        still_there = present_files(self._workspace, (each.subject.file_path for each in earlier.entries))
        failed = [
            Submission(name=f"{s.name} on the merge base", failure=s.failure)
            for s in submissions
            if s.failure
        ]
        return inputs.model_copy(
            update={
                "earlier": earlier,
                "earlier_routes": earlier_routes(
                    earlier.revision, judgement.report.routes, self._base_snapshot, renames
                ),
                "present_files": sorted({*inputs.present_files, *still_there}),
                "submissions": [*inputs.submissions, *failed],
            }
        )

    def _datable(self, claims: Sequence[OutsideClaim], now: Mapping[str, SourceFile]) -> list[OutsideClaim]:
        """An advisory often stands on a lock file's first line, so it is old only in an unchanged file."""
        then = self.texts_at_base(claim.location.file_path for claim in claims if is_advisory(claim.claimant))
        unchanged = {path for path, text in then.items() if path in now and SourceFile.of(text) == now[path]}
        return [c for c in claims if not is_advisory(c.claimant) or c.location.file_path in unchanged]

    def metrics(self, judgement: Judgement, store: ClaimStore, secrets: KnownSecrets) -> dict[str, Any]:
        now = self._sources_now(judgement.inputs)
        renames = self._renames(now)
        others = self.texts_at_base(
            renames.get(path, path) for path in now.keys() - self._snapshot.files.keys()
        )
        then = {path: SourceFile.of(text) for path, text in others.items()} | dict(self._base_snapshot.files)
        pairs = {path: (then.get(renames.get(path, path)), source) for path, source in now.items()}
        stored = self.texts_at_base(
            p
            for p in self._base_files.paths
            if p.startswith(("ctx/verdicts/", "ctx/templates/", "ctx/baseline"))
            or (p.endswith(".toml") and "/" not in p)
        )
        added = added_suppressions(store, secrets, pairs, stored)
        changes = mask_changes(
            judgement.route_changes, secrets.masker_for_showing(), self._base_snapshot, self._snapshot
        )
        return {
            "merge_base": self.base,
            "suppressions_added": [each._asdict() for each in added],
            "route_changes": [each.model_dump(mode="json") for each in changes],
        }

    def earlier_files(self) -> dict[str, SourceFile]:
        then, renames = self._base_snapshot.files, self._renames(self._snapshot.files)
        return {path: then[old] for path in self._snapshot.files if (old := renames.get(path, path)) in then}

    def texts_at_base(self, paths: Iterable[str]) -> dict[str, str]:
        sizes = self._base_files.sizes(self._base_files.paths.intersection(paths))
        wanted = (path for path, size in sizes.items() if size <= 16 * MAX_FILE_BYTES)
        texts = {}
        for path, content in self._base_files.contents(wanted).items():
            try:
                texts[path] = decode(content, path)
            except NotText:
                continue
        return texts

    def _sources_now(self, inputs: Inputs) -> dict[str, SourceFile]:
        return {path: SourceFile.of(text) for path, text in inputs.other_files.items()} | dict(
            self._snapshot.files
        )

    @cached_property
    def _deleted(self) -> list[str]:
        # Git lists a deleted file until the deletion is staged.
        unread = set(self._listing.paths) - self._snapshot.files.keys()
        present = self._snapshot.files.keys() | present_files(
            self._workspace, unread & self._base_files.paths
        )
        return sorted(self._base_files.paths - present)

    def _renames(self, now: Mapping[str, SourceFile]) -> dict[str, str]:
        """From each new file to the deleted one that it mostly is.

        Git would say, but comparing with the working tree runs the repository's filters.
        """
        added = {
            path: _written_lines(source.text)
            for path, source in now.items()
            if path not in self._base_files.paths
        }
        suffixes = tuple({path.rpartition(".")[2] for path in added})
        texts = self.texts_at_base(path for path in self._deleted if path.endswith(suffixes))
        deleted = {path: _written_lines(text) for path, text in texts.items()}
        same = {lines: path for path, lines in deleted.items()}
        renames = {path: same[lines] for path, lines in added.items() if lines in same}
        if len(added) * len(deleted) <= _MOST_COMPARISONS:
            for path in sorted(added.keys() - renames.keys()):
                lines = added[path]
                likeness = (
                    (len(lines & old) / (len(lines | old) or 1), name) for name, old in deleted.items()
                )
                score, name = max(likeness, default=(0.0, ""))
                if score >= _LEAST_LIKENESS:
                    renames[path] = name
        # Of two copies of a deleted file, the second is new code.
        first = {old: new for new, old in sorted(renames.items(), reverse=True)}
        return {new: old for old, new in first.items()}


def merge_base(workspace: Workspace, revision: str) -> str:
    root = workspace.root
    if refused := git.refusal(root):
        if refused.fixes:
            raise refused
        cause = f"Comparing needs a git repository, and {root} is not in one that git will read: {refused}"
        fix = "Leave --since out, or use `claimant baseline`."
        raise ClaimantError(
            cause, fix, field="since", editor_fix="To see only new claims, record a baseline."
        )
    is_shallow = git.try_git(root, "rev-parse", "--is-shallow-repository") == "true"
    try:
        base = git.try_git(root, "merge-base", git.resolve_commit(root, revision), "HEAD")
    except git.GitError:
        if not is_shallow:
            raise
        base = None
    if base:
        return base
    if not is_shallow:
        raise ClaimantError(
            f"{revision} and HEAD have no commit in common.",
            "Name the branch that this one left.",
            field="since",
        )
    branch = revision.removeprefix("origin/")
    refspec = f" {branch}:refs/remotes/origin/{branch}" if branch != revision else ""
    raise ClaimantError(
        f"This clone is shallow, and does not reach the merge base with {revision}.",
        f"Run `git fetch --unshallow origin{refspec}` first. In GitHub Actions, set `fetch-depth: 0`.",
        code=ErrorCode.NOT_FOUND,
        field="since",
    )


def _written_lines(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, text.splitlines())))


def _carried_back(
    claims: Iterable[OutsideClaim], now: Mapping[str, SourceFile], renames: Mapping[str, str]
) -> list[OutsideClaim]:
    def renamed(holder: Any) -> Any:
        path = holder.location.file_path
        location = holder.location.model_copy(update={"file_path": renames.get(path, path)})
        return holder.model_copy(update={"location": location})

    carried = []
    for claim in claims:
        source = now.get(claim.location.file_path)
        span = source and fitted(claim.location.span, source)
        sighting = claim.sighting or (sight(span, source) if source and span else None)
        if sighting:
            paths = [[renamed(step) for step in path] for path in claim.paths]
            carried.append(renamed(claim).model_copy(update={"sighting": sighting, "paths": paths}))
    return carried
