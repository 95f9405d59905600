"""Setting a report's entries in the text that its tool saw."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lsp_server.anchors.sightings import find_quote, fitted, indent_of, sight, text_at
from lsp_server.claims.claimants.candidate import location_of
from lsp_server.claims.claimants.reports.bandit_spans import bandit_span
from lsp_server.claims.claimants.reports.report import Region, ToolFinding
from lsp_server.claims.claimants.rules import Rule, conventions_of, cwe_of, rule_for
from lsp_server.contracts.spans import Span
from lsp_server.contracts.submissions import OutsideClaim, OutsideStep, Refutable, Sighting
from lsp_server.redaction.claimed import is_secret_type
from lsp_server.workspace.positions import ColumnUnit, to_code_points
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.text import line_starts, split_lines

_REDACTED = re.compile(r"(?i)redacted|\*{3}|\.{3}|…|•{3}|x{6}|^requires login$")
_CHANGED = "the code has changed since it was reported"


class FileVersion(NamedTuple):
    """A version of a file that the tool may have read."""

    source: SourceFile
    is_certain: bool = True


Sight = Callable[[str], tuple[str, Sequence[FileVersion]]]
"""From a report's path to the workspace's, with the file's versions, the likeliest first."""


class _Placed(NamedTuple):
    span: Span
    sighting: Sighting | None = None
    doubt: str = ""
    outdated: str = ""


def claim_of(entry: ToolFinding, look: Sight) -> OutsideClaim:
    # An import is a tool's word, even where it repeats ours or a person's.
    is_borrowed = entry.claimant.startswith(("claimant:", "person:"))
    claimant = f"imported:{entry.claimant}" if is_borrowed else entry.claimant
    rule = rule_for(claimant, entry.cwes)
    placed = _place(entry.region, entry, rule, look) if entry.region else _Placed(Span("", 0, 0, 0, 0))
    claim_type = entry.type or rule.type or claimant
    return OutsideClaim(
        claimant=claimant,
        kind="model" if entry.is_a_models else "tool",
        type=claim_type,
        location=location_of(placed.span),
        message=entry.message,
        severity=entry.severity or rule.severity,
        cwe=rule.cwe or cwe_of(claim_type),
        claimed_basis=entry.basis,
        quote=_quote(entry, placed, look) if entry.is_a_models else "",
        sighting=placed.sighting,
        paths=[path for steps in entry.paths if (path := _path(steps, entry, look))],
        refutable=rule.refutable,
        doubt=placed.doubt,
        outdated=entry.outdated or ("" if entry.is_a_models else placed.outdated),
        silenced=entry.silenced,
    )


def _quote(entry: ToolFinding, placed: _Placed, look: Sight) -> str:
    if entry.region is None or not entry.region.snippet:
        return ""
    versions = look(entry.region.path)[1]
    digest = placed.sighting and placed.sighting.file_digest
    exact = (text_at(placed.span, seen.source) for seen in versions if seen.source.digest == digest)
    return next(exact, entry.region.snippet)


def _path(steps: Sequence[tuple[Region, str]], entry: ToolFinding, look: Sight) -> list[OutsideStep]:
    path = []
    for region, note in steps:
        placed = _place(region, entry, Rule(), look)
        # A step inside a library is left out; one that has changed breaks the path.
        if placed.outdated and look(region.path)[1]:
            return []
        if placed.sighting:
            path.append(OutsideStep(location=location_of(placed.span), note=note, sighting=placed.sighting))
    return path


def _place(region: Region, entry: ToolFinding, rule: Rule, look: Sight) -> _Placed:
    path, versions = look(region.path)
    region = region._replace(path=path)
    if is_secret_type(entry.type or rule.type or "", rule.cwe):
        region = _without_redacted_quotes(region)
    stated = Span(path, region.start_line, region.start_col or 0, region.end_line, region.end_col or 0)
    if not versions:
        return _Placed(stated, outdated=f"the workspace has no text file {path}")
    if not region.start_line and not region.offsets:
        return _Placed(stated)
    for seen in versions:
        if placed := _place_in(seen, region, entry, rule):
            return placed
    return _Placed(stated, outdated=_CHANGED)


def _without_redacted_quotes(region: Region) -> Region:
    """A scanner that hides the secret in its quote has not seen other code."""
    snippet = "" if _REDACTED.search(region.snippet) else region.snippet
    context = None if region.context and _REDACTED.search(region.context[1]) else region.context
    return region._replace(snippet=snippet, context=context)


def _place_in(seen: FileVersion, region: Region, entry: ToolFinding, rule: Rule) -> _Placed | None:
    source, tool = seen.source, entry.claimant.partition(":")[0]
    if region.offsets:
        region = _with_lines(region, region.offsets, source)
    is_quoted = bool(region.snippet.strip() or region.context)
    found = _as_quoted(region, source) if is_quoted else region
    span = found and _span(found, entry.columns, source)
    if found is None or span is None:
        return None
    is_exact = bool(text_at(span, source).strip())
    if tool == "bandit" and entry.type is None and found.end_col:
        node = bandit_span(found, source, is_about_string=rule.refutable is Refutable.AS_BUILT)
        is_exact = node is not None
        span = node or fitted(Span(span.file_path, span.start_line, 0, span.end_line, 0), source) or span
    elif conventions_of(tool).columns and not is_quoted:
        is_exact = is_exact and _is_whole_tokens(found, span, entry.columns, source)
    if not (is_exact or is_quoted or seen.is_certain):
        return None
    doubt = ""
    if not is_exact:
        doubt = "The report's columns mark no expression, so its place is known only roughly."
    elif not (is_quoted or seen.is_certain):
        doubt = "The file was written after the report, which quotes no code, so the place may be wrong."
    return _Placed(span, sight(span, source), doubt)


def _span(region: Region, unit: ColumnUnit, source: SourceFile) -> Span | None:
    if not 1 <= region.start_line <= len(source.lines):
        return None
    first, last = (
        source.lines[region.start_line - 1],
        source.lines[min(region.end_line, len(source.lines)) - 1],
    )
    start_col = to_code_points(first, region.start_col or 0, unit)
    end_col = to_code_points(last, region.end_col or 0, unit)
    # An end in the first column is just past the line before.
    end_line = region.end_line - (region.end_col == 0 and region.end_line > region.start_line)
    return fitted(Span(region.path, region.start_line, start_col, end_line, end_col), source)


def _is_whole_tokens(region: Region, span: Span, unit: ColumnUnit, source: SourceFile) -> bool:
    if not region.end_col:
        return True
    first, last = source.lines[span.start_line - 1], source.lines[span.end_line - 1]
    if region.end_line != span.end_line or to_code_points(f"{last} ", region.end_col, unit) > len(last):
        return False
    if to_code_points(first, region.start_col or 0, unit) not in (0, span.start_col):
        return False
    edges = (
        first[max(span.start_col - 1, 0) : span.start_col + 1],
        last[span.end_col - 1 : span.end_col + 1],
    )
    cuts_a_word = any(re.fullmatch(r"\w\w", edge) for edge in (edges if span.start_col else edges[1:]))
    text = text_at(span, source)
    return not cuts_a_word and text == text.strip()


def _with_lines(region: Region, offsets: tuple[int, int], source: SourceFile) -> Region:
    starts = line_starts(source.text)
    first, last = bisect_right(starts, offsets[0]), bisect_right(starts, max(offsets[1] - 1, offsets[0]))
    # An offset counts each CRLF twice and we do not, so only the lines are taken.
    return region._replace(start_line=first, end_line=last)


def _as_quoted(region: Region, source: SourceFile) -> Region | None:
    """The region where its quoted code is now: at its own line, or else at the only place that has it."""
    for line, quote in (region.context or (0, ""), (region.start_line, region.snippet)):
        if not quote.strip():
            continue
        blank_lines = quote[: len(quote) - len(quote.lstrip())].count("\n")
        places = find_quote(quote, region.path, source)
        unmoved = [place for place in places if place.start_line == line + blank_lines]
        if not unmoved and len(places) != 1:
            continue
        place = (unmoved or places)[0]
        lines = place.start_line - line - blank_lines
        columns = _reindentation(region, split_lines(quote)[blank_lines], place, source)
        if columns is None and not unmoved and line == region.start_line:
            # Its columns may have changed too, so only the lines are taken.
            return Region(region.path, place.start_line, None, place.end_line, None)
        return region._replace(
            start_line=region.start_line + lines,
            end_line=region.end_line + lines,
            start_col=region.start_col and max(region.start_col + (columns or 0), 0),
            end_col=region.end_col and max(region.end_col + (columns or 0), 0),
        )
    return None


def _reindentation(region: Region, quoted_line: str, place: Span, source: SourceFile) -> int | None:
    """How far the quoted line has moved to the right. None where the quote is not a whole line."""
    line = source.lines[place.start_line - 1]
    is_trimmed = not indent_of(quoted_line) and region.start_col
    if quoted_line.strip() != line.strip() or (is_trimmed and indent_of(line)):
        return None
    return indent_of(line) - indent_of(quoted_line)
