"""Running git so that a repository's own configuration runs nothing."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.processes import TimedOut, find_program, run_process

SUBMODULE_MODE = "160000"

_INERT_OPTIONS = (
    *("-c", "core.fsmonitor=false"),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "protocol.allow=never"),
    *("-c", "log.showSignature=false"),
    "--no-pager",
)
_INERT_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "LC_ALL": "C",
}
# A commit hook sets these for its own repository, which need not be the one that we ask about.
_INHERITED_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_TIMEOUT_SECONDS = 120
_ANOTHER_OWNER = re.compile(r"(?:dubious ownership in repository at|unsafe repository \(?) ?'(.*)'")


class GitError(ClaimantError):
    pass


def run_git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    """Git's standard output.

    Only for commands that read the index or objects. Those that compare with the working tree
    (`status`, `diff` against it) run the repository's clean filters, which no option turns off.
    """
    program = find_program("git")
    if program is None:
        raise GitError("git is not installed.", "Install git and put it on PATH.", code=ErrorCode.UNAVAILABLE)
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED_LOCATIONS}
    try:
        finished = run_process(
            [program, *_INERT_OPTIONS, "-C", str(folder), *arguments],
            feed=feed,
            environment=environment | _INERT_ENVIRONMENT,
            seconds=_TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, TimedOut) as error:
        cause = str(error) or f"it gave no answer in {_TIMEOUT_SECONDS} seconds"
        raise GitError(f"git {arguments[0]} did not run: {cause}.", code=ErrorCode.UNAVAILABLE) from error
    if finished.status:
        cause = finished.errors.strip().removeprefix("fatal: ")
        if owned := _ANOTHER_OWNER.search(cause):
            raise GitError(
                f"The repository {owned[1]} belongs to another user, so git refuses to read it.",
                f"If you trust it, run `git config --global --add safe.directory {shlex.quote(owned[1])}`.",
                code=ErrorCode.FORBIDDEN,
            )
        raise GitError(f"git {arguments[0]} failed: {cause or f'exit {finished.status}'}.")
    return finished.output


def try_git(folder: Path, *arguments: str) -> str | None:
    """Git's answer as stripped text, or None where it has none."""
    try:
        return os.fsdecode(run_git(folder, *arguments)).strip()
    except GitError:
        return None


def refusal(folder: Path) -> GitError | None:
    """Why git cannot read a repository in this folder, if it cannot."""
    try:
        run_git(folder, "rev-parse", "--git-dir")
    except GitError as error:
        return error
    return None


def resolve_commit(folder: Path, revision: str) -> str:
    commit = try_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit:
        return commit
    if (refused := refusal(folder)) and refused.fixes:
        raise refused
    raise GitError(
        f"git knows no commit {revision!r} in this workspace.",
        "Check the spelling, or fetch it first.",
        code=ErrorCode.NOT_FOUND,
    )


def has_commit(folder: Path, commit: str) -> bool:
    try:
        resolve_commit(folder, commit)
    except GitError as error:
        if error.code is not ErrorCode.NOT_FOUND:
            raise
        return False
    return True


@contextmanager
def explaining_gaps(folder: Path, commit: str) -> Iterator[None]:
    """Git fetches what a partial clone lacks when asked for it, which we do not let it do."""
    try:
        yield
    except GitError as error:
        if not try_git(
            folder, "config", "--get-regexp", r"^remote\..*\.promisor$|^extensions\.partialclone$"
        ):
            raise
        raise GitError(
            f"This is a partial clone (--filter), and lacks files of the commit {commit[:10]}.",
            f"Run `git -C {shlex.quote(str(folder))} diff --shortstat {commit[:10]}`, which fetches them."
            " In GitHub Actions, remove `filter` from the checkout.",
            code=ErrorCode.NOT_FOUND,
        ) from error


def tree_entries(folder: Path, commit: str) -> dict[str, tuple[str, str]]:
    """The mode and the object id of each file, link and submodule of a commit that lies under `folder`."""
    entries = {}
    for entry in os.fsdecode(run_git(folder, "ls-tree", "-rz", commit)).split("\0")[:-1]:
        facts, _, path = entry.partition("\t")
        mode, _, object_id = facts.split()
        entries[path] = mode, object_id
    return entries


def blob_ids(folder: Path, commit: str) -> dict[str, str]:
    """Of the regular files."""
    entries = tree_entries(folder, commit).items()
    return {path: object_id for path, (mode, object_id) in entries if mode.startswith("100")}


def blob_sizes(folder: Path, object_ids: list[str]) -> list[int]:
    return [_size_in(header) for header in _batch(folder, "--batch-check", object_ids).splitlines()]


def read_blobs(folder: Path, object_ids: list[str]) -> list[bytes]:
    output = _batch(folder, "--batch", object_ids)
    contents, position = [], 0
    for _ in object_ids:
        header_end = output.index(b"\n", position)
        position = header_end + _size_in(output[position:header_end]) + 2
        contents.append(output[header_end + 1 : position - 1])
    return contents


def _batch(folder: Path, option: str, object_ids: list[str]) -> bytes:
    return run_git(folder, "cat-file", option, feed="".join(f"{one}\n" for one in object_ids).encode())


def _size_in(header: bytes) -> int:
    object_id, *_, size = header.decode("ascii", "replace").split()
    if not size.isdigit():
        raise GitError(f"This clone lacks the object {object_id}.", "Run `git fsck`, or clone it again.")
    return int(size)
