"""Away from its own symbol, telling a span that has moved from code that merely looks like it."""

from collections.abc import Iterable

from lsp_server.anchors.elsewhere import Files
from lsp_server.anchors.pattern import Candidate, Pattern

_SAME_NAME, _SAME_LAST_NAME = 2, 1
_SAME_PATH = 99


def newcomers(
    pattern: Pattern, candidates: Iterable[Candidate], files: Files, *, doubtful_too: bool = False
) -> list[Candidate]:
    """Those that are like enough to be the span, and were not already there when it was captured."""
    anchor = pattern.anchor
    own = (anchor.file_path, anchor.symbol or "")
    known = {own, *anchor.lookalikes} if anchor.symbol is not None else set()
    departed = [place for place in anchor.lookalikes if not _still_exists(place, files)]

    def is_new(candidate: Candidate) -> bool:
        if (candidate.source.path, candidate.symbol) in known:
            return False
        # A look-alike that has itself been moved or renamed could be this.
        mine = _kinship(candidate, own)
        theirs = max((_kinship(candidate, place) for place in departed), default=(-1, -1))
        settles_a_tie = doubtful_too or candidate.context >= 0.75 or _is_only_renamed(pattern, candidate)
        return mine > theirs or (mine == theirs and settles_a_tie)

    return [other for other in candidates if _is_like_enough(pattern, other) and is_new(other)]


def standing(pattern: Pattern, candidate: Candidate) -> float:
    """Ranks newcomers."""
    name, path = _kinship(candidate, (pattern.anchor.file_path, pattern.anchor.symbol or ""))
    return candidate.similarity + candidate.context / 2 + name * 0.2 + min(path, 3) * 0.1


def is_convincing(pattern: Pattern, newcomer: Candidate) -> bool:
    """Code that has changed both its place and much of its text is for a person to recognise."""
    name, _ = _kinship(newcomer, (pattern.anchor.file_path, pattern.anchor.symbol or ""))
    if name == _SAME_NAME or (name and newcomer.similarity >= 0.6) or _is_only_renamed(pattern, newcomer):
        return True
    return newcomer.similarity >= 0.85 or newcomer.similarity + 0.3 * newcomer.context >= 0.95


def _is_only_renamed(pattern: Pattern, candidate: Candidate) -> bool:
    """Whether it is the same symbol but for one line, in the same file."""
    keys = candidate.source.keys[candidate.start : candidate.end]
    if not pattern.is_symbol or candidate.source.path != pattern.anchor.file_path:
        return False
    return len(keys) == len(pattern.keys) >= 3 and sum(map(str.__ne__, keys, pattern.keys)) <= 1


def _is_like_enough(pattern: Pattern, candidate: Candidate) -> bool:
    anchor, similarity, context = pattern.anchor, candidate.similarity, candidate.context
    if anchor.crowd and candidate.likeness <= anchor.crowd + 0.03:
        return False
    if similarity < 0.3 and not pattern.is_symbol:
        return False
    name, path = _kinship(candidate, (anchor.file_path, anchor.symbol or ""))
    if pattern.is_symbol and name == _SAME_NAME:
        return similarity >= 0.3 or path > 0
    if name:
        return similarity + context / 2 >= (0.55 if pattern.is_distinctive else 1.1)
    if not pattern.is_distinctive:
        return similarity >= 0.6 and similarity + context >= 1.5
    return similarity >= 0.5 and similarity + 0.3 * context >= (0.72 if path else 0.8)


def _kinship(candidate: Candidate, place: tuple[str, str]) -> tuple[int, int]:
    """How close the symbols' names are, and how many parts the paths end with in common."""
    path, symbol = place
    name = 0
    if symbol and candidate.symbol.rpartition(".")[2] == symbol.rpartition(".")[2]:
        name = _SAME_NAME if candidate.symbol == symbol else _SAME_LAST_NAME
    if candidate.source.path == path:
        return name, _SAME_PATH
    pairs = zip(reversed(candidate.source.path.split("/")), reversed(path.split("/")), strict=False)
    same = [mine == theirs for mine, theirs in pairs]
    return name, [*same, False].index(False)


def _still_exists(place: tuple[str, str], files: Files) -> bool:
    path, symbol = place
    source = files.source(path)
    return source is not None and (not symbol or bool(source.named(symbol)))
