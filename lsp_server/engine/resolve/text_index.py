"""What the files' text says, IR aside. A proof must know of every mention of a name, in code or not."""

import re
from collections.abc import Mapping
from typing import Protocol

from lsp_server.engine.ir.memo import HasMemo, Input, is_known, remembered, tracked_input
from lsp_server.workspace.scripts import ANY_NAME
from lsp_server.workspace.snapshot import Snapshot, SourceFile, kind_of

_WORD = re.compile(r"\w+")
_FEW_FILES = 64
"""Past so many changed files, searching all again is as quick."""

_Search = tuple[str, bool]
_State = tuple[Mapping[str, str], str, Mapping[str, str], dict[_Search, set[str]]]


class HasTextIndex(HasMemo, Protocol):
    text_index: "TextIndex"


class TextIndex:
    def __init__(self, program: HasTextIndex) -> None:
        self._program = program
        self.files: Mapping[str, SourceFile] = {}
        self.digests: Mapping[str, str] = {}
        self.unread = ""
        self.scripts: Mapping[str, str] = {}
        self._found: dict[_Search, set[str]] = {}

    def state(self) -> _State:
        """All that the inputs give. The texts are needed again only after `use`."""
        return self.digests, self.unread, dict(self.scripts), self._found

    def restore(self, state: _State) -> None:
        self.digests, self.unread, self.scripts, self._found = state

    def use(self, snapshot: Snapshot) -> None:
        program, digests = self._program, {path: file.digest for path, file in snapshot.files.items()}
        changed = {path for path, _ in digests.items() ^ self.digests.items()}
        searches = [search for search in self._found if is_known(program, mentioning, *search)]
        left_out = (*snapshot.excluded, *snapshot.passed_over)
        unread = [path for path in left_out if kind_of(path) != "template"]
        unread += [path for path, names in snapshot.scripts.items() if names == ANY_NAME]
        inputs: list[Input] = [(unread_file,), (script_names,)]
        inputs += [(_digest_of, path) for path in changed]
        inputs += [(mentioning, *search) for search in searches if changed]
        with program.memo.changing(inputs):
            self.files, self.digests = snapshot.files, digests
            self.unread, self.scripts = next(iter(unread), ""), snapshot.scripts
            self._found = {search: self._found[search] for search in searches if len(changed) <= _FEW_FILES}
            for path in changed:
                self._search_again(path)

    def found(self, word: str, as_ending: bool) -> set[str]:
        if (word, as_ending) not in self._found:
            files = self.files.items()
            self._found[word, as_ending] = {path for path, file in files if _has(file.text, word, as_ending)}
        return self._found[word, as_ending]

    def _search_again(self, path: str) -> None:
        text = self.files[path].text if self._found and path in self.files else ""
        words = set(_WORD.findall(text))
        for (word, as_ending), paths in self._found.items():
            is_there = (
                word in words if _WORD.fullmatch(word) and not as_ending else _has(text, word, as_ending)
            )
            (paths.add if is_there else paths.discard)(path)


@tracked_input
def mentioning(program: HasTextIndex, word: str, as_ending: bool) -> tuple[str, ...]:
    """The files of any kind that have the whole word, or else a longer one that ends so."""
    return tuple(sorted(program.text_index.found(word, as_ending)))


@remembered()
def text_of(program: HasTextIndex, path: str) -> str:
    return program.text_index.files[path].text if _digest_of(program, path) is not None else ""


@tracked_input
def _digest_of(program: HasTextIndex, path: str) -> str | None:
    return program.text_index.digests.get(path)


@tracked_input
def unread_file(program: HasTextIndex) -> str:
    """A Python file or a whole folder of the workspace that the program lacks, if there is any."""
    return program.text_index.unread


@tracked_input
def script_names(program: HasTextIndex) -> dict[str, str]:
    """The names that are used by Python in files that the engine does not read, each with such a file."""
    return {name: path for path, names in program.text_index.scripts.items() for name in names.split()}


def _has(text: str, word: str, as_ending: bool) -> bool:
    if word not in text:
        return False
    # The word comes first in the pattern, so that the search can skip to it.
    quoted = re.escape(word)
    before = rf"(?<=\w{quoted})" if as_ending else rf"(?<!\w{quoted})"
    return bool(re.search(rf"{quoted}{before}(?!\w)", text))
