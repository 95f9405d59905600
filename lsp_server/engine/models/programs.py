"""What each word of a command is to the program that reads it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Executable

ENDS = ("--", "--end-of-options")
"""After one of these, no word is an option."""

_HOLE = "\0"
"""Stands for unknown text, as in the solver's patterns."""
_UNLISTED = Executable(name=[])
_REDIRECTION = "-<>"
_BUNDLE = re.compile(r"-[A-Za-z]+")
_ASSIGNMENT = re.compile(r"\w+=")
_VERSION = re.compile(r"(?<=[a-z]{3})[\d.]*(\.exe)?\Z|\.exe\Z")
_TOKEN = re.compile(r"""(?:[^\s;&|`()<>'"\\]|\\.|'[^']*'?|"[^"]*"?)+|[<>]+&?|[;&|`()\n]""")


class Role(NamedTuple):
    kind: Literal["program", "script", "shell word", "operand", "data"]
    """operand: it would be an option, if it started with a dash."""
    reader: str = ""
    """The program that reads an operand. Empty where that is not known."""
    is_harmful: bool = False


_DATA = Role("data")


class Programs:
    def __init__(self, rows: Sequence[Executable]) -> None:
        self._rows = {name: row for row in rows for name in spelled_out(row.name)}

    def roles(self, words: Sequence[str]) -> list[Role]:
        found: list[Role] = []
        while len(found) < len(words):
            found += self._of_one_program(words[len(found) :])
        return found

    def operands_in(self, line: str) -> list[Role]:
        """Of the words of a shell's line whose start is unknown."""
        return [
            role
            for words in _commands(line)
            for word, role in zip(words, self.roles(words), strict=True)
            if role.kind == "operand" and word.lstrip("-").startswith(_HOLE)
        ]

    def may_take_option(self, start: str) -> bool:
        """Whether what follows this start of a shell's line can be an option."""
        *_, words = _commands(start + _HOLE)
        if not words or not words[-1].lstrip("-").startswith(_HOLE) or start.endswith(_HOLE):
            return False
        # A line may be built in pieces, so this one need not start with the program.
        words = [_HOLE, *words] if words[0].startswith("-") else words
        return self.roles(words)[-1].kind != "data"

    def can_run_code(self, name: str) -> bool:
        row = self._rows.get(name, _UNLISTED)
        return row.is_harmful or bool(row.scripts) or row.runs_after is not None

    def takes_value(self, role: Role, word: str) -> bool:
        """Whether the reader of this operand takes what follows that word as data."""
        return word in ENDS or _takes_value(self._rows.get(role.reader, _UNLISTED), word)

    def _of_one_program(self, words: Sequence[str]) -> Iterator[Role]:
        """Up to the command that it runs, if it runs one."""
        yield Role("program")
        name = _name_of(words[0])
        row, operands, has_ended, is_value = self._rows.get(name, _UNLISTED), 0, False, False
        for position, written in enumerate(words[1:], 1):
            word = f"-{written}" if row.bundles and position == 1 and written.isalpha() else written
            role = Role("operand", name, row.is_harmful)
            # An option that is not listed may be a flag after all.
            is_value = is_value and word not in ENDS
            if is_value:
                role, is_value = _DATA, False
            elif self._starts_script(words[position:]):
                return
            elif not has_ended and _is_among(word, row.scripts):
                yield _DATA
                rest = len(words) - position - 1
                yield from (
                    [Role("shell word")] * rest if row.joins else [Role("script"), *[_DATA] * rest][:rest]
                )
                return
            elif not has_ended and word in ENDS:
                has_ended = not row.ignores_end
            elif not has_ended and word.startswith("-"):
                is_value = _takes_value(row, word)
            elif not operands and f"{name} {word}" in self._rows:
                name, row = f"{name} {word}", self._rows[f"{name} {word}"]
            elif operands != row.runs_after:
                role, operands = _DATA if has_ended else role, operands + 1
            elif row.joins:
                yield from [Role("shell word")] * (len(words) - position)
                return
            elif not _ASSIGNMENT.match(word):
                return
            yield role

    def _starts_script(self, words: Sequence[str]) -> bool:
        """As `sh -c` does, whichever program hands it on."""
        row = self._rows.get(_name_of(words[0]), _UNLISTED)
        return len(words) > 1 and _is_among(words[1], row.scripts)


def _name_of(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return "" if _HOLE in name else _VERSION.sub("", name, count=1)


def _takes_value(row: Executable, word: str) -> bool:
    if not word.startswith("-") or "=" in word or word == "-" or word[-1].isdigit():
        return False
    if row.valued is not None and word != _REDIRECTION:
        return _is_among(word, row.valued)
    return not (_HOLE in word or word.startswith("--no-") or _is_among(word, row.flags))


def _is_among(word: str, options: str) -> bool:
    """Of bundled letters such as `-xzf`, the last decides, unless one dash also starts long options."""
    listed = options.split()
    if all(len(one) == 2 or one.startswith("--") for one in listed) and _BUNDLE.fullmatch(word):
        return f"-{word[-1]}" in listed
    return word in listed or word.lower() in listed


def _commands(line: str) -> Iterator[list[str]]:
    """Their words, without quotes. A redirection reads as an option, with its file as the value."""
    words: list[str] = []
    for token in _TOKEN.findall(line):
        if token in ";&|`()\n":
            yield words
            words = []
        else:
            words.append(_REDIRECTION if token[0] in "<>" else token.replace("'", "").replace('"', ""))
    yield words
