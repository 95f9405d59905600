"""From a selector to an anchor that is safe to commit."""

import difflib
import os
import re
from dataclasses import replace

from lsp_server.anchors.anchor import Anchor, Place, Placement
from lsp_server.anchors.source import Source
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.item import Item, is_evidence_name
from lsp_server.evidence.selectors import Selector, parse_selector, selected_lines
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.scanner import find_tokens, may_hold_token
from lsp_server.service.evidence.desk import Desk

MAX_PIN_BYTES = 1024 * 1024

_NAME_AND_VALUE = re.compile(r"((?:export )?[A-Za-z_][\w.-]{0,60} ?=(?=.*[^=\s]))?(.*)")
_TOKEN_IN_PROSE = "What you wrote holds a secret. It is stored masked, because evidence files get committed."


class Pinner:
    """Gathers what the user must be told about the spans that it has pinned."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._workspace = desk.context.workspace
        # Whatever the settings say: a repository's settings must not get a secret committed.
        self.masker = Masker()
        self.warnings: list[str] = []

    def selector(self, text: str) -> Selector:
        root = self._workspace.root
        return parse_selector(text, lambda path: os.path.isfile(root / path))  # noqa: PTH113

    def source(self, path: str) -> Source:
        relative = self._workspace.relative(path)
        if is_evidence_name(relative.rpartition("/")[2]):
            raise ClaimantError(f"{relative} is itself evidence.", "Relate to it with --relates instead.")
        if not relative.isprintable():
            raise ClaimantError(f"The name {relative!a} cannot be stored.", "Rename the file.")
        source = self._desk.code.source(relative)
        if source is None:
            self._workspace.read_text(relative)  # Raises with the cause.
            raise ClaimantError(f"{relative} changed while it was being read.", "Try again.")
        return source

    def pin(self, selector: Selector) -> Anchor:
        source = self.source(selector.path)
        start_line, end_line = selected_lines(selector, source)
        if not source.excerpt(start_line, end_line).strip():
            raise ClaimantError("The selected lines are blank.", "Select some code.", field="source")
        return self._captured(source, start_line, end_line, None, selector.is_whole_file)

    def pin_again(self, item: Item, place: Place) -> Anchor:
        source = self.source(place.file_path)
        is_whole = item.anchor.covers == "file" and place[1:] == (1, len(source.lines))
        return self._captured(source, place.start_line, place.end_line, item.anchor, is_whole)

    def shown(self, item: Item, placement: Placement) -> str:
        """The item's code as it is now, masked as it would be stored."""
        place = placement.place
        source = place and self._desk.code.source(place.file_path)
        return self._masked(source, *place[1:], item.anchor) if place and source else ""

    def diff(self, item: Item, placement: Placement) -> str:
        old, new = item.anchor.text.split("\n"), self.shown(item, placement).split("\n")
        names = f"{item.anchor.place} (pinned)", f"{placement.place} (now)"
        return "\n".join(difflib.unified_diff(old, new, *names, lineterm=""))

    def prose(self, text: str) -> str:
        """A justification, note or title, which may quote a secret of the code or a provider's token."""
        # Beside harmless code only a token counts: the rules that go by a name would maim ordinary words.
        has_token = may_hold_token(text, text) and bool(find_tokens(text))
        if has_token and _TOKEN_IN_PROSE not in self.warnings:
            self.warnings.append(_TOKEN_IN_PROSE)
        return self.masker.text(text) if has_token or self.masker.count else text

    def _captured(
        self, source: Source, start_line: int, end_line: int, previous: Anchor | None, is_whole_file: bool
    ) -> Anchor:
        if len(source.excerpt(start_line, end_line).encode("utf-8", "replace")) > MAX_PIN_BYTES:
            cause = f"The span is over {MAX_PIN_BYTES >> 20} MiB."
            raise ClaimantError(cause, "Pin the lines that matter.", code=ErrorCode.LIMIT, field="source")
        shown = self._masked(source, start_line, end_line, previous)
        anchor = self._desk.code.capture(source.path, start_line, end_line, shown)
        if self._is_forbidden(source):
            # Even a short hash of a line would help to guess the secret on it.
            anchor = replace(anchor, before=(), after=(), file_digest="")
            self.warnings.append(
                f"{source.path} is a forbidden path: its values are stored masked, and it enters no bundle."
            )
        elif len(anchor.masked) > len(previous.masked if previous else ()):
            self.warnings.append(
                f"{source.path}:{start_line + anchor.masked[0]} holds a secret. It is stored masked, "
                "because evidence files get committed."
            )
        return replace(anchor, covers="file") if is_whole_file else anchor

    def _masked(self, source: Source, start_line: int, end_line: int, previous: Anchor | None) -> str:
        real = source.lines[start_line - 1 : end_line]
        if self._is_forbidden(source):
            return "\n".join(map(_without_value, real))
        shown = self.masker.lines(source.text, start_line, end_line, source.path).split("\n")
        # What a claim once showed to be a secret stays masked, although no pattern knows it.
        old_lines = previous.text.split("\n") if previous else []
        for offset in previous.masked if previous else ():
            old = old_lines[offset].strip() if 0 <= offset < len(old_lines) else ""
            shown = [_overlaid(old, line, seen) for line, seen in zip(real, shown, strict=True)]
        return "\n".join(shown)

    def _is_forbidden(self, source: Source) -> bool:
        return is_forbidden(source.path, self._workspace.settings)


def _without_value(line: str) -> str:
    parts = _NAME_AND_VALUE.fullmatch(line)
    assert parts
    return (parts[1] or "") + re.sub(r"\S", "*", parts[2])


def _overlaid(masked: str, line: str, shown: str) -> str:
    """`shown`, hidden also where the old masked line hid something, if this is still that line."""
    head, star, _ = masked.partition("*")
    tail, code = masked.rpartition("*")[2], line.strip()
    if not (star and head and code.startswith(head) and code.endswith(tail)):
        return shown
    margin = len(line) - len(line.lstrip())
    # A value of another length is hidden from the first star to the last.
    stars = masked if len(code) == len(masked) else head + "*" * (len(code) - len(head) - len(tail))
    hidden = {margin + column for column, character in enumerate(stars) if character == "*"}
    return "".join("*" if column in hidden else character for column, character in enumerate(shown))
