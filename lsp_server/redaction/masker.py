"""Masking text. Each hidden character becomes `*`, so lines and columns keep their meaning."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

from lsp_server.contracts.claims import Claim
from lsp_server.contracts.settings.bundles import BundleSettings
from lsp_server.redaction.credentials import (
    LITERAL,
    SECRET_NAME,
    Range,
    content_of,
    find_bare_key_material,
    find_credentials,
)
from lsp_server.redaction.personal import find_personal_data
from lsp_server.redaction.scanner import find_tokens, may_hold_token
from lsp_server.workspace.text import line_starts

_CONFIG_PATH = re.compile(r"(?i)\.(?:ya?ml|ini|cfg|conf|cnf|properties|env)(?:\.\w+)?$|rc$")
_HARDCODED_CREDENTIALS = frozenset({259, 321, 798})
_PLAIN_WORDS = re.compile(r"[A-Za-z_ .-]*")
_QUOTED = re.compile(r"""["'`]([^"'`\n]+)(?=["'`])""")
_ELLIPSIS = re.compile(r" ?(?:…|\.\.\.)")
_SHORTEST_KNOWN_VALUE = 6


class Masked(NamedTuple):
    text: str
    ranges: list[Range]
    """What was hidden, in order."""


def blank_out(text: str, ranges: Iterable[Range]) -> str:
    """`ranges` are in order and apart."""
    pieces, position = [], 0
    for start, end in ranges:
        pieces += [text[position:start], "\n".join("*" * len(line) for line in text[start:end].split("\n"))]
        position = end
    return "".join([*pieces, text[position:]])


class _File:
    """One text, searched at most once by each means."""

    def __init__(self, text: str, is_config: bool) -> None:
        self.text = text
        self.starts = line_starts(text)
        self._is_config = is_config

    @cached_property
    def credentials(self) -> list[Range]:
        return _merged(find_credentials(self.text, is_config=self._is_config))

    @cached_property
    def tokens(self) -> list[Range]:
        return _merged(find_tokens(self.text))

    def offset(self, line: int, column: int = 0) -> int:
        return self.starts[max(line, 1) - 1] + column if line <= len(self.starts) else len(self.text)

    def span(self, start_line: int, end_line: int) -> Range:
        start, end = self.offset(start_line), self.offset(end_line + 1)
        return start, end - self.text.endswith("\n", start, end)


_file = lru_cache(maxsize=256)(_File)


class Masker:
    """Masks the texts of one result. A secret that it has met in a file is masked wherever it recurs."""

    def __init__(self, *, secrets: bool = True, personal: bool = False, thorough: bool = False) -> None:
        """`thorough` runs the scanner even on text in which nothing looks like a token."""
        self._thorough = thorough
        self.secrets = secrets
        self.personal = personal
        self.count = 0
        """How many places have been masked."""
        self._values: set[str] = set()
        """Secrets distinctive enough to be masked anywhere."""
        self._lengths: dict[str, set[int]] = {}
        """Their lengths, by their first characters."""
        self._words: set[str] = set()
        """Secrets that read like ordinary words, and so are masked only in prose and between quotes."""
        self._claimed: dict[str, list[Range]] = {}
        self._learned: set[tuple[str, bool]] = set()
        self._in_prose: dict[str, list[Range]] = {}
        """The same names and phrases recur hundreds of times in one result."""

    @classmethod
    def of(cls, settings: BundleSettings, *, personal: bool = False, thorough: bool = False) -> Self:
        personal = personal or settings.mask_personal_data
        return cls(secrets=settings.mask_secrets, personal=personal, thorough=thorough)

    def lines(self, file_text: str, start_line: int, end_line: int, path: str = "") -> str:
        """Some lines of a file, without the last line end. `path` tells configuration from code."""
        return self.excerpt(file_text, start_line, end_line, path).text

    def excerpt(self, file_text: str, start_line: int, end_line: int, path: str = "") -> Masked:
        """The whole file is searched, since a key's body is only recognised by its header."""
        file = _file(file_text, bool(_CONFIG_PATH.search(path)))
        start, end = file.span(start_line, end_line)
        return self._masked(file_text[start:end], self._secrets_between(file, start, end))

    def learn(self, file_text: str, start_line: int, end_line: int, path: str = "") -> None:
        """Meet the secrets of these lines now, so that the order of later calls does not matter."""
        file = _file(file_text, bool(_CONFIG_PATH.search(path)))
        self._secrets_between(file, *file.span(start_line, end_line))

    def learn_claim(self, claim: Claim, file_text: str) -> None:
        """Take a claim of a hard-coded secret at its word, however harmless the value looks."""
        if claim.type != "hardcoded_secret" and claim.cwe not in _HARDCODED_CREDENTIALS:
            return
        file, place = _file(file_text, False), claim.location
        start, end = file.span(place.start_line, place.end_line)
        if place.end_col:
            start = file.offset(place.start_line, place.start_col)
            end = file.offset(place.end_line, place.end_col)
        for literal in list(LITERAL.finditer(file_text, start, end))[-1:]:
            value = file_text[slice(*content_of(literal))]
            is_a_name = value.isupper() and SECRET_NAME.search(value)
            if value and not is_a_name:
                self._claimed.setdefault(file_text, []).append(content_of(literal))
                self._remember(value)

    def fragment(self, code: str, path: str = "") -> Masked:
        """Code that comes without its file, and so perhaps without the header of the key that it shows."""
        return self._masked(code, self._secrets_in(code, is_config=bool(_CONFIG_PATH.search(path))))

    def text(self, text: str) -> str:
        """Prose, which may quote a secret that was met in a file."""
        if text not in self._in_prose:
            self._in_prose[text] = self._secrets_in(text, is_config=False)
        found = list(self._in_prose[text])
        if self.secrets and self._words:
            found += [quoted.span(1) for quoted in _QUOTED.finditer(text) if quoted[1] in self._words]
        return self._masked(text, found).text

    def value(self, value: Any) -> Any:
        """A JSON value with every string in it masked."""
        if isinstance(value, dict):
            return {key: self.value(member) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(member) for member in value]
        return self.text(value) if isinstance(value, str) else value

    def _secrets_in(self, text: str, *, is_config: bool) -> list[Range]:
        if not self.secrets or not text:
            return []
        found = [*find_credentials(text, is_config=is_config), *find_bare_key_material(text)]
        return found + find_tokens(text) if self._thorough or may_hold_token(text, text) else found

    def _secrets_between(self, file: _File, start: int, end: int) -> list[Range]:
        if not self.secrets:
            return []
        found = list(self._claimed.get(file.text, ()))
        scans = self._thorough or may_hold_token(file.text[start:end], file.text)
        for by_scanner in (False, True) if scans else (False,):
            ranges = file.tokens if by_scanner else file.credentials
            if (file.text, by_scanner) not in self._learned:
                self._learned.add((file.text, by_scanner))
                for first, last in ranges:
                    self._remember(file.text[first:last])
            found += ranges[max(0, bisect_left(ranges, (start,)) - 1) : bisect_left(ranges, (end,))]
        return [(max(a, start) - start, min(b, end) - start) for a, b in found if a < end and b > start]

    def _remember(self, value: str) -> None:
        if SECRET_NAME.fullmatch(value):
            return
        if len(value) < _SHORTEST_KNOWN_VALUE or (_PLAIN_WORDS.fullmatch(value) and len(value) < 20):
            self._words.add(value)
            return
        for line in filter(
            lambda line: len(line) >= _SHORTEST_KNOWN_VALUE, map(str.strip, value.split("\n"))
        ):
            self._values.add(line)
            self._lengths.setdefault(line[:_SHORTEST_KNOWN_VALUE], set()).add(len(line))

    def _recurrences(self, text: str) -> list[Range]:
        """Takes time in proportion to the text, however many secrets are known."""
        width = _SHORTEST_KNOWN_VALUE
        # For a few secrets, substring search is much faster than the loop.
        if len(self._lengths) < 200 and not any(head in text for head in self._lengths):
            return []
        found = []
        for start in range(len(text) - width + 1):
            if lengths := self._lengths.get(text[start : start + width]):
                ends = [start + length for length in lengths if start + length <= len(text)]
                found += [(start, end) for end in ends if text[start:end] in self._values]
                # A message may shorten the code that it quotes.
                cut = _ELLIPSIS.search(text, start + width, start + max(lengths) + 2)
                if cut and any(value.startswith(text[start : cut.start()]) for value in self._values):
                    found.append((start, cut.start()))
        return found

    def _masked(self, text: str, secrets: list[Range]) -> Masked:
        found = secrets + self._recurrences(text) if self.secrets else []
        ranges = _merged(found + find_personal_data(text) if self.personal else found)
        self.count += len(ranges)
        return Masked(blank_out(text, ranges) if ranges else text, ranges)


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged
