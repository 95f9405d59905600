"""Running git so that a repository's own configuration runs nothing."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.programs import find_program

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
        finished = subprocess.run(
            [program, *_INERT_OPTIONS, "-C", str(folder), *arguments],
            input=feed,
            capture_output=True,
            env=environment | _INERT_ENVIRONMENT,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git {arguments[0]} did not run: {error}.", code=ErrorCode.UNAVAILABLE) from error
    if finished.returncode:
        cause = finished.stderr.decode("utf-8", "replace").strip().removeprefix("fatal: ")
        raise GitError(f"git {arguments[0]} failed: {cause or f'exit {finished.returncode}'}.")
    return finished.stdout


def try_git(folder: Path, *arguments: str) -> str | None:
    """Git's answer as stripped text, or None where it has none."""
    try:
        return os.fsdecode(run_git(folder, *arguments)).strip()
    except GitError:
        return None


def resolve_commit(folder: Path, revision: str) -> str:
    commit = try_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not commit:
        raise GitError(
            f"git knows no commit {revision!r} in this workspace.",
            "Check the spelling, or fetch it first.",
            code=ErrorCode.NOT_FOUND,
        )
    return commit


def tree_blobs(folder: Path, commit: str) -> dict[str, tuple[str, int]]:
    """The object id and size of each regular file of a commit that lies under `folder`."""
    return {path: (facts[2], int(facts[3])) for path, facts in _regular_files(folder, "-rzl", commit)}


def blob_ids(folder: Path, commit: str) -> dict[str, str]:
    """Without the sizes, for which git must open every object."""
    return {path: facts[2] for path, facts in _regular_files(folder, "-rz", commit)}


def _regular_files(folder: Path, options: str, commit: str) -> Iterator[tuple[str, list[str]]]:
    for entry in os.fsdecode(run_git(folder, "ls-tree", options, commit)).split("\0")[:-1]:
        facts, _, path = entry.partition("\t")
        if facts.startswith("100"):
            yield path, facts.split()


def read_blobs(folder: Path, object_ids: list[str]) -> list[bytes]:
    output = run_git(folder, "cat-file", "--batch", feed="".join(f"{i}\n" for i in object_ids).encode())
    contents, position = [], 0
    for object_id in object_ids:
        header_end = output.index(b"\n", position)
        size = output[position:header_end].rpartition(b" ")[2]
        if not size.isdigit():
            raise GitError(f"This clone lacks the object {object_id}.", "Fetch without --filter first.")
        position = header_end + int(size) + 2
        contents.append(output[header_end + 1 : position - 1])
    return contents
