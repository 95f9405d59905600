"""From a selector to an anchor that is safe to commit."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lsp_server.anchors.anchor import Anchor, Place, Placement
from lsp_server.anchors.source import Source, mark_of
from lsp_server.claims.known_secrets import STORED_MASKED, files_with_secrets, in_pin
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.evidence.item import Item, is_evidence_name
from lsp_server.evidence.selectors import Selector, parse_selector, selected_lines
from lsp_server.evidence.view import CollectionView
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.ignored import is_git_ignored
from lsp_server.workspace.masks import MASK
from lsp_server.workspace.snapshot import Snapshot

MAX_PIN_BYTES = 1024 * 1024

_NAME_AND_VALUE = re.compile(r"(\s*(?:(?:export )?[A-Za-z_][\w.-]{0,60} ?=(?=.*[^=\s]))?)(.*)")


class Pinner:
    """Gathers what the user must be told about the spans that it has pinned."""

    def __init__(
        self, view: CollectionView, *, include_ignored: bool | None = None, at_hand: Snapshot | None = None
    ) -> None:
        """`include_ignored` is the user's answer on copying text from files that git ignores."""
        self._view, self._at_hand = view, at_hand
        self.workspace = view.workspace
        self._include_ignored = include_ignored
        self._met: set[str] = set()
        """The files and the items whose secrets the masker has been told."""
        self._ignored: dict[str, bool] = {}
        self.warnings: list[str] = []

    @cached_property
    def masker(self) -> Masker:
        return self._view.secrets.masker_for_storing()

    def selector(self, text: str) -> Selector:
        root = self.workspace.root
        return parse_selector(text, lambda path: os.path.isfile(root / path))  # noqa: PTH113

    def source(self, path: str) -> Source:
        relative = self.workspace.relative(path)
        if is_evidence_name(relative.rpartition("/")[2]):
            raise ClaimantError(f"{relative} is itself evidence.", "Relate a pin to it instead.")
        if not relative.isprintable():
            raise ClaimantError(f"The name {relative!a} cannot be stored.", "Rename the file.")
        source = self._view.code.source(relative)
        if source is None:
            self.workspace.read_text(relative)  # Raises with the cause.
            raise ClaimantError(f"{relative} changed while it was being read.", "Try again.")
        return source

    def pin(self, selector: Selector) -> Anchor:
        source = self.source(selector.path)
        start_line, end_line = selected_lines(selector, source)
        if not source.excerpt(start_line, end_line).strip():
            raise ClaimantError("The selected lines are blank.", "Select some code.", field="source")
        return self.pin_lines(source, start_line, end_line, is_whole_file=selector.is_whole_file)

    def pin_lines(
        self, source: Source, start_line: int, end_line: int, *, is_whole_file: bool = False
    ) -> Anchor:
        is_ignored = self._would_publish(source.path)
        if is_ignored:
            self._ask_about_ignored(source.path)
        anchor = self._captured(source, start_line, end_line, None, is_whole_file)
        return replace(anchor, ignored=is_ignored)

    def pin_again(self, item: Item, place: Place) -> Anchor:
        self.meet(item)
        source = self.source(place.file_path)
        is_whole = item.anchor.covers == "file" and place[1:] == (1, len(source.lines))
        anchor = self._captured(source, place.start_line, place.end_line, item.anchor, is_whole)
        return replace(anchor, ignored=item.anchor.ignored)

    def may_record_change(self, item: Item, place: Place) -> bool:
        """Not where git has come to ignore the file since it was pinned."""
        if item.anchor.ignored or not self._would_publish(place.file_path):
            return True
        self.warnings.append(
            f"{self._view.named(item)} is left as it is, because git ignores {place.file_path}."
            + self._view.advice(
                "To store its new text, "
                f"run `claimant evidence update {item.evidence_id} --source {place} --include-ignored`.",
                "To store its new text, select the code and re-pin it.",
            )
        )
        return False

    def stores_a_secret(self, anchor: Anchor, place: Place) -> bool:
        """Whether the file of an intact pin holds a secret, or its length, or a hash that confirms it."""
        source = self._view.code.source(place.file_path)
        if source is None:
            return False
        visible = self._visible(source).split("\n")
        marks = {
            mark_of(real.strip()) for real, seen in zip(source.lines, visible, strict=False) if real != seen
        }
        if not marks:
            return False
        is_hashed = bool(anchor.file_digest and not anchor.undigested) or not marks.isdisjoint(
            anchor.before + anchor.after
        )
        return (
            is_hashed
            or "".join(visible[place.start_line - 1 : place.end_line]).split()
            != anchor.text.replace("\n", "").split()
        )

    def meet(self, item: Item) -> None:
        """Learn the secrets of its file, which what is said about it may quote."""
        if item.uid in self._met:
            return
        self._met.add(item.uid)
        placement = self._view.place(item)
        self.masker.learn_reported(in_pin(item.anchor, placement))
        if source := self._view.code.source(placement.file_path or ""):
            self.masker.learn(source.text, placement.start_line or 1, placement.end_line or 1, source.path)

    def shown(self, item: Item, placement: Placement) -> str:
        """The item's code as it is now, masked as it would be stored."""
        place = placement.place
        if not (place and (source := self._view.code.source(place.file_path))):
            return ""
        self.meet(item)
        self._prepare(source, place.start_line, place.end_line)
        return "\n".join(self._visible(source).split("\n")[place.start_line - 1 : place.end_line])

    def stored(self, item: Item) -> str:
        """Its stored code, masked again, since its file may be older than what is known today."""
        self.meet(item)
        return self.masker.fragment(item.anchor.text, item.anchor.file_path).text

    def diff(self, item: Item, placement: Placement) -> str:
        new, old = self.shown(item, placement).split("\n"), self.stored(item).split("\n")
        names = f"{item.anchor.place} (pinned)", f"{placement.place} (now)"
        return "\n".join(difflib.unified_diff(old, new, *names, lineterm=""))

    def prose(self, text: str) -> str:
        """A justification, note or title."""
        self.masker.learn_about(text, self._files())
        masked = self.masker.prose(text)
        if masked != text and not any("holds a secret" in warning for warning in self.warnings):
            self.warnings.append(STORED_MASKED)
        return masked

    def _captured(
        self, source: Source, start_line: int, end_line: int, previous: Anchor | None, is_whole_file: bool
    ) -> Anchor:
        if len(source.excerpt(start_line, end_line).encode("utf-8", "replace")) > MAX_PIN_BYTES:
            cause = f"The span is over {MAX_PIN_BYTES >> 20} MiB."
            raise ClaimantError(cause, "Pin the lines that matter.", code=ErrorCode.LIMIT, field="source")
        self._prepare(source, start_line, end_line)
        anchor = self._view.code.capture(source.path, start_line, end_line, self._visible(source))
        if self._is_forbidden(source):
            # Nothing is kept of the lines that were not asked for.
            anchor = replace(anchor, before=(), after=(), file_digest="", undigested=())
            self.warnings.append(
                f"{source.path} is a forbidden path: its values are stored masked, and it enters no bundle."
            )
        elif len(anchor.masked) > len(previous.masked if previous else ()):
            self.warnings.append(
                f"{source.path}:{start_line + anchor.masked[0]} holds a secret. It is stored masked, "
                "because evidence files get committed."
            )
        return replace(anchor, covers="file") if is_whole_file else anchor

    def _prepare(self, source: Source, start_line: int, end_line: int) -> None:
        """Learn what the file's other pins hide, and the secrets of other files that these lines repeat."""
        if source.path not in self._met:
            self._met.add(source.path)
            for item in self._view.collection.items:
                if item.anchor.masked and item.anchor.file_path == source.path:
                    self.meet(item)
        self.masker.learn_about(source.excerpt(start_line, end_line), self._files())

    def _files(self) -> Iterator[tuple[str, str]]:
        yield from self._all_files

    @cached_property
    def _all_files(self) -> list[tuple[str, str]]:
        return list(files_with_secrets(self.workspace, self._at_hand))

    def _visible(self, source: Source) -> str:
        """The whole file, since an anchor also tells of the lines around its span."""
        if self._is_forbidden(source):
            return "\n".join(map(_without_value, source.lines))
        return self.masker.whole(source.text, source.path)

    def _is_forbidden(self, source: Source) -> bool:
        return is_forbidden(source.path, self.workspace.settings)

    def _would_publish(self, path: str) -> bool:
        """Whether git ignores this file, and not the store."""
        root, store = self.workspace.root, self.workspace.store
        if path not in self._ignored:
            self._ignored[path] = store.is_relative_to(root) and is_git_ignored(root, path)
        if not self._ignored[path]:
            return False
        stored = (store / "ctx" / folder / "new" for folder in ("evidence", "claims"))
        return not all(is_git_ignored(root, file.relative_to(root).as_posix()) for file in stored)

    def _ask_about_ignored(self, path: str) -> None:
        cause = f"git ignores {path}, and its text would be copied into ctx/, which gets committed."
        if not self._view.caller.is_person:
            raise ClaimantError(cause, "Ask the user to pin it.", code=ErrorCode.FORBIDDEN, field="source")
        fix = (
            "To copy it with its secrets masked, give --include-ignored. Or keep ctx/ elsewhere with --store."
        )
        if self._include_ignored is None:
            choices = {"Leave it out": False, "Copy it, with its secrets masked": True}
            raise InputNeeded(f"{cause} Copy it?", fix, field="include_ignored", choices=choices)
        if not self._include_ignored:
            raise ClaimantError(
                cause,
                fix,
                code=ErrorCode.FORBIDDEN,
                field="include_ignored",
                editor_fix="Nothing was pinned.",
            )


def _without_value(line: str) -> str:
    parts = _NAME_AND_VALUE.fullmatch(line)
    assert parts
    return parts[1] + MASK * bool(parts[2])
