"""Deciding where a span is now.

Its own symbol in its own file is tried first, then the rest of that file, then other files. A match
must beat whatever already resembled the span when it was captured. A close call is `ambiguous`.
"""

import hashlib
from collections.abc import Iterable

from lsp_server.anchors.anchor import Anchor, Place, Placement, Status
from lsp_server.anchors.elsewhere import Files, copies_elsewhere, resemblances_elsewhere
from lsp_server.anchors.lookalikes import is_convincing, newcomers, standing
from lsp_server.anchors.pattern import Candidate, Pattern
from lsp_server.anchors.resemblance import has_closed_gap, resemblances
from lsp_server.anchors.source import Source

_CLEAR_LEAD = 0.1
_MOST_CANDIDATES = 8


def locate(pattern: Pattern, files: Files) -> Placement:
    anchor = pattern.anchor
    home = files.source(anchor.file_path)
    if not pattern.keys:
        return _without_text(pattern, home)
    if home and anchor.covers == "file" and home.keys:
        return _placed(pattern, pattern.measure(home, 0, len(home.keys)))
    if home and (found := _undisturbed(pattern, home) or _at_home(pattern, home, files)):
        return found
    if found := _away(pattern, home, files):
        return found
    if home is None:
        return _lost(f"{anchor.file_path} is gone or unreadable, and no other file has its code.")
    return _lost(f"Its code is no longer in {anchor.file_path}, and no other file has it.")


def copies_at_home(pattern: Pattern, home: Source) -> list[Candidate]:
    """The copies within the span's own symbol. For a whole symbol: all that bear its name."""
    name = pattern.anchor.symbol
    if name and pattern.is_symbol:
        return [pattern.measure(home, *pattern.range_of(home, symbol)) for symbol in home.named(name)]
    return [copy for copy in pattern.copies(home) if name is None or copy.symbol == name]


def resemblances_at_home(pattern: Pattern, home: Source) -> list[Candidate]:
    anchor = pattern.anchor
    if pattern.is_symbol:
        return copies_at_home(pattern, home)
    if anchor.symbol:
        scopes = [home.range_of(symbol.first_line, symbol.last_line) for symbol in home.named(anchor.symbol)]
    else:
        scopes = [(0, len(home.keys))]
    found = [other for scope in scopes[:_MOST_CANDIDATES] for other in resemblances(pattern, home, scope)]
    if anchor.symbol is None:
        return found
    # What lies in a nested symbol is not at home, unless the span itself has come to be there.
    return [
        other
        for other in found
        if other.symbol == anchor.symbol
        or (other.context >= 0.5 and not other.is_copy and (home.path, other.symbol) not in anchor.lookalikes)
    ]


def _undisturbed(pattern: Pattern, home: Source) -> Placement | None:
    """The common case, which needs no outline of the file."""
    anchor = pattern.anchor
    if anchor.file_digest and anchor.file_digest == home.digest(anchor.undigested):
        recorded = pattern.measure(home, *home.range_of(anchor.start_line, anchor.end_line))
        return _placed(pattern, recorded) if recorded.is_copy else None
    if anchor.file_digest or anchor.twins or len(copies := pattern.copies(home)) != 1:
        return None
    # A symbol whose next line is the same has not grown.
    only = copies[0]
    touching = (
        *home.marks_before(only.start, 1, pattern.mark_at),
        *home.marks_after(only.end, 1, pattern.mark_at),
    )
    is_framed = touching == (*anchor.before[:1], *anchor.after[:1])
    return _placed(pattern, only) if only.context >= 0.75 and (is_framed or not pattern.is_symbol) else None


def _at_home(pattern: Pattern, home: Source, files: Files) -> Placement | None:
    anchor, copies = pattern.anchor, copies_at_home(pattern, home)
    if len(copies) == 1 and not anchor.twins:
        only = copies[0]
        if pattern.is_symbol:
            return _namesake(pattern, only, files)
        if pattern.is_distinctive or only.context >= 0.3 or not anchor.before:
            return _placed(pattern, only)
    if not anchor.before:
        # Nothing was recorded that could tell twins apart, except the lines that one of them is still on.
        start = anchor.start_line + pattern.offsets[0]
        if unmoved := [copy for copy in copies if copy.place.start_line == start]:
            return _placed(pattern, unmoved[0])
    if anchor.twins and len(copies) == anchor.twins + 1:
        same_turn = copies[anchor.ordinal] if 0 <= anchor.ordinal < len(copies) else copies[0]
        if all(same_turn.fit > other.fit for other in copies if other is not same_turn) and (
            same_turn.fit > anchor.rival
        ):
            return _placed(pattern, same_turn)

    similar = [other for other in resemblances_at_home(pattern, home) if _could_be_edited(pattern, other)]
    has_left = bool(similar) and not pattern.is_symbol and has_closed_gap(pattern, home)
    if has_left:
        similar = [other for other in similar if other.similarity >= 0.85]
    pool = sorted({(c.start, c.end): c for c in [*similar, *copies]}.values(), key=lambda other: -other.fit)
    if not pool:
        return None
    best, room = pool[0], 1 - anchor.rival
    is_weak = has_left or min(best.context, best.similarity) < 0.7
    if not copies and is_weak and _new_copies(pattern, home, files):
        return None
    beats_rival = best.fit > anchor.rival + room / 3
    leads = len(pool) == 1 or best.fit - pool[1].fit >= min(_CLEAR_LEAD, room / 4) > 0
    is_supported = bool(best.context or pattern.is_distinctive or anchor.symbol)
    if beats_rival and leads and is_supported and (best.is_copy or not has_left):
        return _placed(pattern, best)
    if copies or beats_rival:
        return _ambiguous(pool)
    return None


def _namesake(pattern: Pattern, namesake: Candidate, files: Files) -> Placement:
    """A symbol keeps its identity through a rewrite, unless its old text lives on under another name."""
    if namesake.similarity < 0.5 and pattern.is_distinctive:
        home = namesake.source
        heirs = [other for other in resemblances(pattern, home) if other.similarity >= 0.85]
        heirs = newcomers(pattern, heirs, files) or _new_copies(pattern, home, files)
        if heirs := [heir for heir in heirs if not heir.overlaps(namesake)]:
            return _ambiguous([*heirs, namesake])
    return _placed(pattern, namesake)


def _could_be_edited(pattern: Pattern, candidate: Candidate) -> bool:
    if pattern.is_symbol or candidate.is_copy:
        return True
    ends = candidate.source.keys[candidate.start], candidate.source.keys[candidate.end - 1]
    if pattern.anchor.symbol and ends == (pattern.keys[0], pattern.keys[-1]) and len("".join(ends)) >= 30:
        return True
    if candidate.similarity < 0.3:
        # Rewritten, between the same neighbours. At the top level that is more often other code.
        small = candidate.end - candidate.start <= 2 * len(pattern.keys) + 1
        return bool(pattern.anchor.symbol) and small and candidate.context >= 0.9
    needed = 0.65 if pattern.is_distinctive else 0.8
    # Any neighbour of the span has one side right, so the other side says more.
    weaker_side = min(pattern.sides(candidate.source, candidate.start, candidate.end))
    return candidate.similarity + 0.4 * weaker_side + 0.2 * candidate.context >= needed


def _new_copies(pattern: Pattern, home: Source | None, files: Files) -> list[Candidate]:
    near = [copy for copy in pattern.copies(home) if copy.symbol != pattern.anchor.symbol] if home else []
    # A copy next door that has kept its neighbours needs no look at other files.
    if settled := [copy for copy in newcomers(pattern, near, files) if copy.context >= 0.5]:
        return settled
    return newcomers(pattern, [*near, *copies_elsewhere(pattern, files)], files)


def _away(pattern: Pattern, home: Source | None, files: Files) -> Placement | None:
    similar = resemblances(pattern, home) if home else []
    found = [c for c in newcomers(pattern, similar, files) if c.context >= 0.5 and c.similarity >= 0.8]
    found = found or _new_copies(pattern, home, files)
    if not found:
        similar += resemblances_elsewhere(pattern, files)
        found = newcomers(pattern, similar, files)
    if not found:
        doubtful = newcomers(pattern, similar, files, doubtful_too=True)
        return _ambiguous(doubtful) if doubtful else None
    best, *others = found = sorted(found, key=lambda other: -standing(pattern, other))
    is_close = others and standing(pattern, best) - standing(pattern, others[0]) < _CLEAR_LEAD
    if is_close or not is_convincing(pattern, best):
        return _ambiguous(found)
    source = best.source
    if pattern.anchor.covers == "file" and 2 * (best.end - best.start) > len(source.keys):
        best = pattern.measure(source, 0, len(source.keys))
    elif pattern.is_symbol and (symbol := source.symbol_around(best.start, best.end)):
        start, end = pattern.range_of(source, symbol)
        best = pattern.measure(source, start, end) if start == best.start else best
    return _placed(pattern, best)


def _placed(pattern: Pattern, found: Candidate) -> Placement:
    anchor, source = pattern.anchor, found.source
    _, start_line, end_line = found.place
    # Blank lines that were selected at either end stay part of the span, while they are there.
    above = source.line_numbers[found.start - 1] if found.start else 0
    below = source.line_numbers[found.end] if found.end < len(source.keys) else len(source.lines) + 1
    start_line = max(start_line - pattern.offsets[0], above + 1)
    end_line = min(end_line + len(pattern.lines) - 1 - pattern.offsets[-1], below - 1)
    text = source.excerpt(start_line, end_line)
    if not (found.is_copy and pattern.has_layout_of(found)):
        status = Status.CHANGED
    elif (source.path, start_line) == (anchor.file_path, anchor.start_line) and pattern.has_margins_of(text):
        status = Status.FRESH
    else:
        status = Status.MOVED
    return Placement(status, source.path, start_line, end_line, text)


def _ambiguous(candidates: Iterable[Candidate]) -> Placement:
    places = tuple(sorted(candidate.place for candidate in list(candidates)[:_MOST_CANDIDATES]))
    listed = " or ".join(map(str, places))
    reason = f"It could be {listed}." if len(places) > 1 else f"{listed} could be it, or other code like it."
    return Placement(Status.AMBIGUOUS, reason=reason, candidates=places)


def _lost(reason: str) -> Placement:
    return Placement(Status.LOST, reason=reason)


def _without_text(pattern: Pattern, home: Source | None) -> Placement:
    anchor = pattern.anchor
    if home is None:
        return _lost(
            f"{anchor.file_path} is gone or unreadable." if anchor.file_path else "It names no source."
        )
    size = anchor.end_line - anchor.start_line + 1 if anchor.end_line else len(home.lines)
    if anchor.digest:
        starts = [anchor.start_line] if _has_digest(home, anchor.start_line, size, anchor) else []
        if not starts and size * len(home.lines) <= 20_000_000:
            starts = [n for n in range(1, len(home.lines) - size + 2) if _has_digest(home, n, size, anchor)]
    else:
        start, end = home.range_of(anchor.start_line, anchor.end_line)
        starts = [anchor.start_line] if start == end and pattern.context(home, start, end) == 1 else []
    if len(starts) > 1:
        places = tuple(Place(home.path, start, start + size - 1) for start in starts[:_MOST_CANDIDATES])
        return Placement(Status.AMBIGUOUS, reason="Several places have its digest.", candidates=places)
    if not starts:
        return _lost("It stores no code to look for, and nothing in its file has its digest.")
    first, last = starts[0], min(starts[0] + size - 1, len(home.lines))
    status = Status.FRESH if first == anchor.start_line else Status.MOVED
    return Placement(status, home.path, first, last, home.excerpt(first, last))


def _has_digest(source: Source, start_line: int, size: int, anchor: Anchor) -> bool:
    # Other tools hash the lines both with and without a final line end.
    hashed = hashlib.sha256(source.excerpt(start_line, start_line + size - 1).encode("utf-8", "replace"))
    without_end = hashed.hexdigest()
    hashed.update(b"\n")
    return anchor.digest.removeprefix("sha256:").lower() in (without_end, hashed.hexdigest())
