"""The difference between two texts of a file, as a diff, as editor edits and as bytes."""

import difflib
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.spans import Span
from lsp_server.edits.refactoring.change import Replacement
from lsp_server.workspace.text import NotText, decoded, with_newlines

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CONTEXT_LINES = 3


class Block(NamedTuple):
    """Old lines and what they become, counted from 0."""

    tag: str
    start: int
    end: int
    new_start: int
    new_end: int


class Revision:
    def __init__(self, path: str, before: str, after: str) -> None:
        """Both texts have `\\n` line ends."""
        self.path, self.before, self.after = path, before, after
        self._old: list[str] = _LINE.findall(before)
        self._new: list[str] = _LINE.findall(after)
        self._blocks = list(_blocks(self._old, self._new))

    @property
    def quoted_lines(self) -> tuple[int, int]:
        """The first and the last line of `before` that the diff shows."""
        changed = [block for block in self._blocks if block[0] != "equal"]
        return max(changed[0][1] + 1 - _CONTEXT_LINES, 1), min(
            changed[-1][2] + _CONTEXT_LINES, len(self._old)
        )

    def diff(self) -> str:
        lines = [f"--- a/{self.path}\n", f"+++ b/{self.path}\n"]
        hunks: list[list[Block]] = []
        for block in (block for block in self._blocks if block.tag != "equal"):
            if not hunks or block.start - hunks[-1][-1].end > 2 * _CONTEXT_LINES:
                hunks.append([])
            hunks[-1].append(block)
        for hunk in hunks:
            above = min(_CONTEXT_LINES, hunk[0].start)
            below = min(_CONTEXT_LINES, len(self._old) - hunk[-1].end)
            shown, stop = hunk[0].start - above, hunk[-1].end + below
            new_range = _range(hunk[0].new_start - above, hunk[-1].new_end + below)
            lines.append(f"@@ -{_range(shown, stop)} +{new_range} @@\n")
            for _, start, end, new_start, new_end in hunk:
                lines += [f" {line}" for line in self._old[shown:start]]
                lines += [f"-{line}" for line in self._old[start:end]]
                lines += [f"+{line}" for line in self._new[new_start:new_end]]
                shown = end
            lines += [f" {line}" for line in self._old[shown:stop]]
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )

    def replacements(self) -> Iterator[tuple[Span, str]]:
        for tag, start, end, new_start, new_end in self._blocks:
            if tag != "equal":
                old, new = "".join(self._old[start:end]), "".join(self._new[new_start:new_end])
                head = _shared_start(old, new)
                tail = _shared_start(old[head:][::-1], new[head:][::-1])
                first, last = _position(start, old[:head]), _position(start, old[: len(old) - tail])
                yield Span(self.path, *first, *last), new[head : len(new) - tail]

    def line_replacements(self) -> Iterator[Replacement]:
        starts = [0, *itertools.accumulate(map(len, self._old))]
        for tag, start, end, new_start, new_end in self._blocks:
            if tag != "equal":
                yield Replacement(starts[start], starts[end], "".join(self._new[new_start:new_end]))

    def line_after(self, line: int) -> int | None:
        """Where a line is afterwards, if it is kept or changed in place."""
        for _, start, end, new_start, new_end in self._blocks:
            if start < line <= end and end - start == new_end - new_start:
                return line - start + new_start
        return None

    def applied_to(self, data: bytes) -> bytes:
        """In the file's own encoding, with each line's own end. Refuses bytes that are not `before`."""
        try:
            saved = decoded(data, self.path)
        except NotText:
            raise changed_since(self.path) from None
        if with_newlines(saved.text) != self.before:
            raise changed_since(self.path)
        old = _LINE.findall(saved.text)
        lines: list[str] = []
        for tag, start, end, new_start, new_end in self._blocks:
            nearby = (line[len(line.rstrip("\r\n")) :] for line in (*old[start : start + 1], *old[:1]))
            ending = next(filter(None, nearby), "\n")
            new = [line.replace("\n", ending) for line in self._new[new_start:new_end]]
            lines += old[start:end] if tag == "equal" else new
        try:
            if saved.encode(saved.text) == data:
                return saved.encode("".join(lines))
        except UnicodeError:
            pass
        raise ClaimantError(
            f"The edit cannot be written in {saved.codec} to {self.path}.", "Save it as UTF-8 first."
        )


def _blocks(old: list[str], new: list[str]) -> Iterator[Block]:
    """A run of lines that were each changed in place is split into its lines."""
    changed = [(one, other) for one, other in zip(old, new, strict=False) if one != other]
    # Matching is slow, and most edits shift no line.
    if len(old) == len(new) and not {one for one, _ in changed} & {other for _, other in changed}:
        runs = [Block("replace", 0, len(old), 0, len(new))]
    else:
        runs = [Block(*run) for run in difflib.SequenceMatcher(None, old, new).get_opcodes()]
    for run in runs:
        shift = run.new_start - run.start
        if run.tag != "replace" or run.new_end - run.end != shift:
            yield run
            continue
        kept = run.start
        for line in range(run.start, run.end):
            if old[line] != new[line + shift]:
                yield Block("equal", kept, line, kept + shift, line + shift)
                yield Block("replace", line, line + 1, line + shift, line + shift + 1)
                kept = line + 1
        yield Block("equal", kept, run.end, kept + shift, run.new_end)


def changed_since(path: str) -> ClaimantError:
    return ClaimantError(
        f"{path} has changed since the snapshot. Nothing was applied.",
        'Try the edit again on "worktree".',
        code=ErrorCode.CONFLICT,
        field="scope.snapshot_id",
    )


def _shared_start(one: str, other: str) -> int:
    differences = (number for number, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _position(lines_above: int, prefix: str) -> tuple[int, int]:
    return lines_above + 1 + prefix.count("\n"), len(prefix.rpartition("\n")[2])
