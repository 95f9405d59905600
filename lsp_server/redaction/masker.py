"""The one masker, for all that is stored, printed or exported."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, Self, TypeVar

from lsp_server.contracts.claims import Claim, Location
from lsp_server.contracts.settings import BundleSettings
from lsp_server.redaction.claimed import claimed_secrets, is_about_a_secret
from lsp_server.redaction.credentials import find_credentials, merged
from lsp_server.redaction.files import (
    SHORTEST_DISTINCTIVE,
    File,
    Masked,
    cut_to,
    file_of,
    hidden,
    is_distinctive,
    whole_values,
    within,
)
from lsp_server.redaction.names import Hint, hint_of, is_secret, looks_secret
from lsp_server.redaction.personal import find_personal_data
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.scanner import find_tokens, may_hold_token
from lsp_server.redaction.shapes import find_bare_key_material
from lsp_server.redaction.syntax import Range, Syntax
from lsp_server.workspace.masks import MASK

_QUOTED = re.compile(r"""["'`]([^"'`\n]+)(?=["'`])""")
_ELLIPSIS = re.compile(r" ?(?:…|\.\.\.)")
_WORD = re.compile(r"""[^\s"'`=:,;()\[\]{}<>/]{5,}[^\s"'`=:,;()\[\]{}<>/.?]""")
_OUR_ID = re.compile(r"[a-z]{1,3}_[\da-f]{16}")
_MOST_WORDS_SOUGHT = 100

_Given = ParamSpec("_Given")
_Masked = TypeVar("_Masked")


class Masker:
    """Masks the texts of one result. A secret that it has met in a file is masked wherever it recurs."""

    def __init__(
        self,
        reported: Iterable[Reported] = (),
        *,
        secrets: bool = True,
        personal: bool = False,
        thorough: bool = False,
    ) -> None:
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
        self._words: dict[str, str] = {}
        """Secrets that read like ordinary words, and so are masked only in prose, with their files' texts."""
        self._reported: dict[str, set[str]] = defaultdict(set)
        self._claimed: dict[str, list[Range]] = defaultdict(list)
        self._ranges: dict[tuple[File, str, bool], list[Range]] = {}
        self._in_prose: dict[str, list[Range]] = {}
        """The same names and phrases recur hundreds of times in one result."""
        self._last_whole: tuple[object, str] = None, ""
        """Many pins lie in one file."""
        self._sought: set[str] = set()
        self._lessons = 0
        """How often it has been told of a secret."""
        self.learn_reported(reported)

    @classmethod
    def of(
        cls, settings: BundleSettings, reported: Iterable[Reported] = (), *, thorough: bool = False
    ) -> Self:
        return cls(
            reported, secrets=settings.mask_secrets, personal=settings.mask_personal_data, thorough=thorough
        )

    def lines(self, file_text: str, start_line: int, end_line: int, path: str = "") -> str:
        """Some lines of a file, without the last line end. `path` tells configuration from code."""
        return self.excerpt(file_text, start_line, end_line, path).text

    def whole(self, file_text: str, path: str = "") -> str:
        knowledge = (
            len(self._values),
            sum(map(len, self._reported.values())),
            len(self._claimed.get(file_text, ())),
        )
        if self._last_whole[0] != (file_text, path, knowledge):
            self._last_whole = (
                (file_text, path, knowledge),
                self.part(file_text, 0, len(file_text), path).text,
            )
        return self._last_whole[1]

    def excerpt(self, file_text: str, start_line: int, end_line: int, path: str = "") -> Masked:
        return self.part(file_text, *file_of(file_text, path).span(start_line, end_line), path)

    def part(self, file_text: str, start: int, end: int, path: str = "") -> Masked:
        """The whole file is searched, since a value is often only recognised by an earlier line."""
        return self._masked(file_text[start:end], self._secrets_between(file_text, start, end, path))

    def place(self, file_text: str, place: Location) -> Location:
        """The place without any column that lies past a secret, since that would give its length."""
        if not (self.secrets and place.start_line and (place.start_col or place.end_col)):
            return place
        in_first, in_last = (
            self.secrets_on(file_text, line, place.file_path) for line in (place.start_line, place.end_line)
        )
        columns = {}
        if in_first and in_first[0][0] < place.start_col:
            columns["start_col"] = in_first[0][0]
        if in_last and in_last[0][0] < place.end_col:
            columns["end_col"] = 0
        return place.model_copy(update=columns) if columns else place

    def secrets_on(self, file_text: str, line: int, path: str = "") -> list[Range]:
        """By their columns."""
        start, end = file_of(file_text, path).span(line, line)
        found = self._secrets_between(file_text, start, end, path)
        return merged(found + self._recurrences(file_text[start:end])) if self.secrets else []

    def learn(self, file_text: str, start_line: int, end_line: int, path: str = "") -> None:
        """Meet the secrets of this file now, so that the order of later calls does not matter."""
        self._secrets_between(file_text, *file_of(file_text, path).span(start_line, end_line), path)

    def learn_claim(self, claim: Claim, file_text: str) -> None:
        is_elsewhere = (claim.suppression_reason or "").startswith(("Outdated", "Ungrounded"))
        if is_about_a_secret(claim) and not is_elsewhere:
            self.learn_place(claim.location, file_text)

    def learn_place(self, place: Location, file_text: str) -> None:
        """Someone says that there is a secret here."""
        file = file_of(file_text, place.file_path)
        for start, end in claimed_secrets(file, place):
            if not within(file.credentials, start, end):
                self._claimed[file_text].append((start, end))
                self._ranges.clear()
            self._remember(file_text[start:end], file_text)

    def learn_reported(self, reported: Iterable[Reported]) -> None:
        for path, value in reported:
            self._reported[path].add(value)
            self._remember(value, "")
            self._ranges.clear()

    def learn_about(self, shown: str, files: Iterable[tuple[str, str]]) -> None:
        """Meet the secrets of each file, given as its path and text, that has a doubtful word of `shown`."""
        words = {
            word for word in set(_WORD.findall(shown)) if looks_secret(word) and not _OUR_ID.fullmatch(word)
        }
        if not (words := words - self._values - self._sought) or not self.secrets:
            return
        self._sought |= words
        for path, text in files:
            is_few = len(words) <= _MOST_WORDS_SOUGHT
            if any(word in text for word in words) if is_few else not words.isdisjoint(_WORD.findall(text)):
                for start, end in file_of(text, path).credentials:
                    if is_distinctive(text[start:end]):
                        self._remember(text[start:end], text)

    def memoised(self, mask: Callable[_Given, _Masked]) -> Callable[_Given, _Masked]:
        """For what recurs in one result. It counts each time, and is masked anew when more is known."""
        results: dict[object, tuple[_Masked, int]] = {}

        def masked(*given: _Given.args, **named: _Given.kwargs) -> _Masked:
            key = (self._lessons, *given, *named.items())
            if (known := results.get(key)) is None:
                before = self.count
                known = results[key] = mask(*given, **named), self.count - before
            else:
                self.count += known[1]
            return known[0]

        return masked

    @property
    def known(self) -> list[Reported]:
        """What it would mask anywhere, for another masker to start from."""
        return [Reported("", value) for value in sorted(self._values)]

    def fragment(self, code: str, path: str = "") -> Masked:
        """Code that comes without its file, and so perhaps without the header of the key that it shows."""
        return self._masked(code, self._secrets_in(code, Syntax.of(path)) + self._reported_in(code, path))

    def diff(self, patch: str, path: str = "") -> str:
        """Each side is masked as the code that it is, since the signs would hide which lines go together."""
        lines = patch.split("\n")
        for sign in "-+":
            side = [
                at for at, line in enumerate(lines) if line[:1] in (sign, " ") and line[:4] != sign * 3 + " "
            ]
            masked = self.fragment("\n".join(lines[at][1:] for at in side), path).text.split("\n")
            for at, line in zip(side, masked, strict=False):
                lines[at] = lines[at][0] + line
        return self.text("\n".join(lines))

    def text(self, text: str) -> str:
        """A message, which may quote a secret that was met in a file."""
        return self._masked(text, self._in_message(text)).text

    def prose(self, text: str) -> str:
        """What a person wrote. They quote even a secret that is a plain word without quotes."""
        found = self._in_message(text)
        for word, file_text in self._words.items() if self.secrets else ():
            if len(word) >= SHORTEST_DISTINCTIVE and word in text and not _is_vocabulary(word, file_text):
                found += [match.span() for match in re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text)]
        return self._masked(text, found).text

    def value(self, value: Any) -> Any:
        """A JSON value with every string in it masked."""
        if isinstance(value, dict):
            return {key: self._member(str(key), member) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(member) for member in value]
        return self.text(value) if isinstance(value, str) else value

    def _member(self, key: str, member: Any) -> Any:
        is_named = self.secrets and isinstance(member, str) and hint_of(key) is Hint.STRONG
        return (
            self._masked(member, [(0, len(member))]).text
            if is_named and is_secret(key, member, Hint.STRONG)
            else self.value(member)
        )

    def _in_message(self, text: str) -> list[Range]:
        if text not in self._in_prose:
            self._in_prose[text] = self._secrets_in(text, Syntax.TEXT)
        quotes = _QUOTED.finditer(text) if self.secrets and self._words else ()
        return self._in_prose[text] + [quoted.span(1) for quoted in quotes if quoted[1] in self._words]

    def _secrets_in(self, text: str, syntax: Syntax) -> list[Range]:
        if not self.secrets or not text:
            return []
        found = [*find_credentials(text, syntax), *find_bare_key_material(text)]
        return found + find_tokens(text) if self._thorough or may_hold_token(text, text) else found

    def _secrets_between(self, text: str, start: int, end: int, path: str) -> list[Range]:
        """Counted from `start`."""
        if not self.secrets:
            return []
        file, scans = file_of(text, path), self._thorough or may_hold_token(text[start:end], text)
        if (file, path, scans) not in self._ranges:
            found = [*file.credentials, *(file.tokens if scans else ())]
            for first, last in found:
                self._remember(text[first:last], text)
            found += [*self._claimed.get(text, ()), *self._reported_in(text, path)]
            self._ranges[file, path, scans] = merged(found)
        return cut_to(self._ranges[file, path, scans], start, end)

    def _reported_in(self, text: str, path: str) -> list[Range]:
        return whole_values(text, self._reported.get(path, ()), path) if self.secrets else []

    def _remember(self, value: str, file_text: str) -> None:
        self._lessons += 1
        for line in map(str.strip, value.split("\n")):
            if is_distinctive(line):
                self._values.add(line)
                self._lengths.setdefault(line[:SHORTEST_DISTINCTIVE], set()).add(len(line))
            elif line and not (line.isalpha() and hint_of(line)):
                self._words.setdefault(line, file_text)

    def _recurrences(self, text: str) -> list[Range]:
        """Takes time in proportion to the text, however many secrets are known."""
        width = SHORTEST_DISTINCTIVE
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
        ranges = merged(found + find_personal_data(text) if self.personal else found)
        ranges = [(start, end) for start, end in ranges if text[start:end] != MASK]
        self.count += len(ranges)
        return hidden(text, ranges)


def _is_vocabulary(word: str, file_text: str) -> bool:
    """Whether its own file also uses it as a word, as with a user and a password that are both `postgres`."""
    masked = hidden(file_text, file_of(file_text, "").credentials).text
    return word in masked and file_text.count(word) > 1
