"""Comments that set a claim aside: `# claimant: ignore[type] reason`."""

import re
from typing import NamedTuple

from lsp_server.claims.arbitration.statements import outline_of
from lsp_server.claims.claimants.per_file import per_file
from lsp_server.contracts.spans import Span
from lsp_server.workspace.snapshot import SourceFile, kind_of

_DIRECTIVE = re.compile(
    r"(?:#|//|/\*|<!--|--|;)[ \t]*claimant:[ \t]*ignore\b(?:[ \t]*\[(?P<names>[^\]]*)\])?(?P<reason>.*)"
)
_AFTER_THE_REASON = re.compile(r"#\}|-->|\*/|#\s*(?:noqa|nosec|nosemgrep|type:|pragma|pylint|fmt:)")


class Ignore(NamedTuple):
    line: int
    names: tuple[str, ...]
    """Claim types or claimants."""
    reason: str
    stands_alone: bool

    @property
    def flaw(self) -> str | None:
        if not self.names:
            return "names no claim type"
        return None if any(character.isalnum() for character in self.reason) else "gives no reason"


def ignores_at(span: Span, source: SourceFile) -> list[Ignore]:
    """Those on the span's lines, on the first or last line of its statement, or alone just above."""
    found = ignores_in(span.file_path, source)
    if not found:
        return []
    first, last = span.start_line, span.end_line
    if kind_of(span.file_path) == "python":
        outline = outline_of(source)
        if (index := outline.index_at(first)) is not None:
            first, last = outline.statements[index].first_line, outline.statements[index].last_line
    lines = {first, last, *range(span.start_line, span.end_line + 1)}
    for above in (first - 1, span.start_line - 1):
        while above in found and found[above].stands_alone:
            lines.add(above)
            above -= 1
    return [found[line] for line in sorted(lines & found.keys())]


def ignores_in(file_path: str, source: SourceFile) -> dict[int, Ignore]:
    return _ignores(source, kind_of(file_path) == "python")


@per_file
def _ignores(source: SourceFile, is_python: bool) -> dict[int, Ignore]:
    if "claimant:" not in source.text:
        return {}
    # In Python, a string that looks like such a comment is none.
    texts = outline_of(source).comments if is_python else dict(enumerate(source.lines, 1))
    found = {}
    for line, text in texts.items():
        if directive := _DIRECTIVE.search(text):
            names = tuple(name.strip() for name in (directive["names"] or "").split(",") if name.strip())
            reason = _AFTER_THE_REASON.split(directive["reason"])[0].strip(" \t:-")
            code = source.lines[line - 1].removesuffix(text) if is_python else text[: directive.start()]
            found[line] = Ignore(line, names, reason, not code.strip(" \t{"))
    return found
