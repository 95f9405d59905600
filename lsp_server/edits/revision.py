"""The difference between two texts of a file, as a diff, as editor edits and as bytes."""

import difflib
import re
from collections.abc import Iterator, Sequence

from lsp_server.analysis.facts import Span
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.text import NotText, decode, encoding_of, with_newlines

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CONTEXT_LINES = 3


class Revision:
    def __init__(self, path: str, before: str, after: str) -> None:
        """Both texts have `\\n` line ends."""
        self.path, self.before, self.after = path, before, after
        self._old: list[str] = _LINE.findall(before)
        self._new: list[str] = _LINE.findall(after)
        self._matcher = difflib.SequenceMatcher(None, self._old, self._new)
        # Taken now, because grouping them for a diff trims the matcher's own list.
        self._blocks = self._split_blocks()

    def _split_blocks(self) -> Sequence[tuple[str, int, int, int, int]]:
        """A run of lines that were each changed in place is split into its lines."""
        blocks: list[tuple[str, int, int, int, int]] = []
        for tag, start, end, new_start, new_end in self._matcher.get_opcodes():
            if tag != "replace" or end - start != new_end - new_start:
                blocks.append((tag, start, end, new_start, new_end))
                continue
            for old, new in zip(range(start, end), range(new_start, new_end), strict=True):
                blocks.append(
                    ("equal" if self._old[old] == self._new[new] else tag, old, old + 1, new, new + 1)
                )
        return blocks

    @property
    def quoted_lines(self) -> tuple[int, int]:
        """The first and the last line of `before` that the diff shows."""
        changed = [block for block in self._blocks if block[0] != "equal"]
        return max(changed[0][1] + 1 - _CONTEXT_LINES, 1), min(
            changed[-1][2] + _CONTEXT_LINES, len(self._old)
        )

    def diff(self) -> str:
        lines = [f"--- a/{self.path}\n", f"+++ b/{self.path}\n"]
        for group in self._matcher.get_grouped_opcodes(_CONTEXT_LINES):
            lines.append(f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@\n")
            for tag, start, end, new_start, new_end in group:
                lines += [(" " if tag == "equal" else "-") + line for line in self._old[start:end]]
                lines += [f"+{line}" for line in self._new[new_start:new_end] if tag != "equal"]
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

    def line_after(self, line: int) -> int | None:
        """Where a line is afterwards, if it is kept or changed in place."""
        for _, start, end, new_start, new_end in self._blocks:
            if start < line <= end and end - start == new_end - new_start:
                return line - start + new_start
        return None

    def applied_to(self, data: bytes) -> bytes:
        """In the file's own encoding, with each line's own end. Refuses bytes that are not `before`."""
        try:
            text, encoding = decode(data), encoding_of(data)
        except NotText:
            raise changed_since(self.path) from None
        if with_newlines(text) != self.before:
            raise changed_since(self.path)
        old = _LINE.findall(text)
        lines: list[str] = []
        for tag, start, end, new_start, new_end in self._blocks:
            nearby = (line[len(line.rstrip("\r\n")) :] for line in (*old[start : start + 1], *old[:1]))
            ending = next(filter(None, nearby), "\n")
            new = [line.replace("\n", ending) for line in self._new[new_start:new_end]]
            lines += old[start:end] if tag == "equal" else new
        try:
            if text.encode(encoding) == data:
                return "".join(lines).encode(encoding)
        except UnicodeError:
            pass
        raise ClaimantError(
            f"The edit cannot be written in {encoding} to {self.path}.", "Save it as UTF-8 first."
        )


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
