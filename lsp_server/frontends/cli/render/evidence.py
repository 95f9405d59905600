"""The evidence collection and its flows, as text."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lsp_server.frontends.cli.output import Cell, Output, Part, Renderer, display_width, styled
from lsp_server.workspace.wording import counted, one_line

if TYPE_CHECKING:
    from lsp_server.evidence.refreshing import Refreshed
    from lsp_server.evidence.results import Change, ItemView, ProblemView
    from lsp_server.operations.evidence.flows import FlowChange, FlowListing
    from lsp_server.operations.evidence.listing import Listing
    from lsp_server.operations.evidence.maintenance import Suggestions
    from lsp_server.operations.evidence.showing import (
        Comparison,
        Graph,
        ItemContext,
        Justification,
        Neighbour,
        Neighbourhood,
    )

_STYLES = {
    "fresh": "green", "moved": "cyan", "changed": "yellow", "ambiguous": "red", "lost": "red",
    "draft": "yellow", "inactive": "dim", "archived": "dim", "deleted": "dim", "high": "bold", "low": "dim",
}  # fmt: skip
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SHORTEST_REASON = 40


def show_change(result: "Change", _request: object, out: Output) -> None:
    out.line(result.message)
    _warn(result.warnings, out)


def show_new_items(result: "Change", request: object, out: Output) -> None:
    show_change(result, request, out)
    for item in sorted(result.evidence, key=lambda item: int(item.evidence_id)):
        out.line("  ", styled(out.path(item.path), "dim"), *(["  ", _tags(item)] if item.tags else []))


def show_draft(result: "Change", request: object, out: Output) -> None:
    show_new_items(result, request, out)
    item = result.evidence[0]
    how = (
        f"Run `claimant evidence activate {item.evidence_id}`"
        if item.justification
        else "Write its justification there"
    )
    out.note(f"{how} to make it active.")


def show_listing(result: "Listing", request: object, out: Output) -> None:
    items, by_score = result.evidence, getattr(request, "by_score", False)
    columns: dict[str, list[Cell]] = {
        "ID": [styled(item.evidence_id, "bold") for item in items],
        "Score": [f"{item.score:.2f}" for item in items if by_score],
        "Tokens": [str(item.tokens) for item in items if item.tokens is not None],
        "State": [_graded(item.state) for item in items] if any(i.state != "active" for i in items) else [],
        "Type": [item.evidence_type.short_name for item in items],
        "Relevance": [_graded(item.relevance) for item in items],
        "Place": [_place(item) for item in items],
        "Pin": [_graded(item.anchor.status) for item in items],
    }
    columns = {title: cells for title, cells in columns.items() if cells}
    if items:
        used = sum(max(len(title), *map(_width, cells)) + 2 for title, cells in columns.items())
        columns["Why"] = [_reason(item, max(out.width - used, _SHORTEST_REASON)) for item in items]
        out.table(zip(*columns.values(), strict=True), header=list(columns))
        out.line()
    scope = (
        f' in the flow "{one_line(result.flow_title)}"'
        if result.flow_title and not getattr(request, "all_flows", False)
        else ""
    )
    tokens = ""
    if result.prompt_tokens:
        of_budget = f" of {result.budget:,}" if result.budget else ""
        left_out = ", ".join(f"E{item.evidence_id}" for item in items if item.left_out)
        tokens = (
            f"; the prompt takes {result.prompt_tokens:,}{of_budget} tokens"
            + f", without {left_out}" * bool(left_out)
        )
    out.line(f"{counted(len(items), 'item')}{scope}{tokens}." if items else f"No evidence found{scope}.")
    if not (items or result.notes or result.problems or getattr(request, "model_fields_set", None)):
        out.note("Pin some with `claimant evidence add FILE::FIRST,LAST --why TEXT`.")
    if any(item.state == "active" and not item.anchor.status.is_intact for item in items):
        out.note("Some pins no longer match their code: review them with `claimant evidence refresh`.")
    for note in result.notes:
        out.note(note)
    _report(result.problems, out)


def show_why(result: "Justification", _request: object, out: Output) -> None:
    out.line(styled(f"E{result.evidence_id}", "bold"), "  ", result.title)
    out.line(result.justification or styled("It has no justification yet.", "dim"))
    if result.context_note:
        out.line()
        out.line(styled("Note: ", "dim"), result.context_note)


def show_related(result: "Neighbourhood", _request: object, out: Output) -> None:
    out.line(styled(f"E{result.subject.evidence_id}", "bold"), "  ", result.subject.title)
    _neighbours(result.related, out)
    if not result.related:
        out.line("  It has no relations.")


def show_context(result: "ItemContext", _request: object, out: Output) -> None:
    out.line(styled(f"E{result.evidence_id}", "bold"), "  ", result.title)
    facts: dict[str, Cell | None] = {
        "state": _graded(result.state),
        "type": result.evidence_type.value,
        "relevance": _graded(result.relevance),
        "tags": ", ".join(result.tags),
        "place": [_place(result), "  ", _graded(result.anchor.status), f"  {result.anchor.reason}"],
        "recorded": f"{result.source_uri} {result.span}".strip(),
        "digest": result.content_digest,
        "flow": result.flow,
        "claim": result.claim_id,
        "added": result.added,
        "last used": result.last_used,
        "uid": result.uid,
        "file": out.path(result.path),
    }
    out.table([[styled(name, "dim"), value] for name, value in facts.items() if value], indent=2)
    note = "" if result.context_note in result.notes else result.context_note
    for title, text in (("Why", result.justification), ("Note", note), ("In its file", result.notes)):
        if text:
            _heading(title, out)
            out.line("  ", text.replace("\n", "\n  "))
    if result.related:
        _heading("Relations", out)
        _neighbours(result.related, out)
    _heading(f"Score {result.score:.2f}", out)
    sums = [
        (part, f"{part.weight:.2f} x {part.value:.2f} = {part.weight * part.value:.2f}")
        for part in result.score_parts
    ]
    out.table([[part.name, product, styled(part.reason, "dim")] for part, product in sums], indent=2)
    if result.diff:
        _heading("Changed since it was pinned", out)
        _diff(result.diff, out)
    elif result.anchor.start_line is not None:
        _heading("Code", out)
        for number, line in enumerate(result.text.split("\n"), result.anchor.start_line):
            out.line(styled(f"  {number:>{len(str(result.anchor.end_line))}} | ", "dim"), line)
    elif result.stored_text:
        _heading("Code as it was pinned", out)
        out.line("  ", result.stored_text.replace("\n", "\n  "))


def show_diff(result: "Comparison", _request: object, out: Output) -> None:
    out.line(styled(result.title, "bold"))
    if result.diff:
        _diff(result.diff, out)
    elif result.after is None:
        out.line("It is ", _graded(result.status), ". The code that was pinned:")
        out.line("  ", result.before.replace("\n", "\n  "))
    else:
        out.line(f"The code is the same, at {result.file_path}:{result.start_line}.")


def show_graph(result: "Graph", _request: object, out: Output) -> None:
    if result.style != "tree":
        out.document(result.drawing)
    else:
        out.line(result.drawing or "There is no evidence to draw.")
    for cycle in result.cycles:
        out.note(f"The dependencies form a cycle: {' -> '.join(f'E{name}' for name in (*cycle, cycle[0]))}.")


def show_suggestions(result: "Suggestions", _request: object, out: Output) -> None:
    if result.message:
        _show_related(result, out)
        return
    for suggestion in result.suggestions:
        item, verb = suggestion.evidence, "archive" if suggestion.action == "archive" else "toggle"
        out.line(styled(f"E{item.evidence_id}", "bold"), "  ", item.title)
        for reason in suggestion.reasons:
            out.line(f"  - {reason}")
        out.line("  ", styled(f"claimant evidence {verb} {item.evidence_id}", "cyan"))
    if not result.suggestions:
        out.line("There is nothing to turn off.")


def _show_related(result: "Suggestions", out: Output) -> None:
    for one in result.related:
        label = styled(f"E{one.evidence_id}  " if one.evidence_id else "", "bold")
        place = f"{out.path(one.file_path)}:{one.start_line}-{one.end_line}"
        tie = f"  {one.relation.phrase} E{one.related_to}" if one.relation and one.related_to else ""
        out.line(label, styled(one.role, "cyan"), "  ", place, styled(tie, "dim"))
        out.line("  ", one.reason)
    out.line(
        result.message, " Add them as drafts with --add." if result.related and not result.evidence else ""
    )
    _warn(result.warnings, out)


def show_refresh(result: "Refreshed", _request: object, out: Output) -> None:
    for pin in (pin for pin in result.pins if pin.status != "fresh"):
        where = f"{pin.was} -> {pin.now}" if pin.now not in (None, pin.was) else pin.was
        remark = "recorded" if pin.recorded else "" if pin.state == "active" else pin.state
        label = styled(f"E{pin.evidence_id}", "bold")
        out.line(label, "  ", _graded(pin.status), "  ", where, styled(remark and f"  ({remark})", "dim"))
        _diff(pin.diff, out)
        if pin.status == "changed" and not pin.recorded:
            out.line(
                f"  If its justification still holds: claimant evidence refresh {pin.evidence_id} --accept"
            )
        elif pin.now is None:
            out.line(f"  {pin.reason}")
            out.line(
                f"  Archive it, or re-pin it: claimant evidence update {pin.evidence_id} --source SELECTOR"
            )
    for move in result.renumbered:
        out.line(styled(f"E{move.old_id}", "bold"), f"  {move.name} is now E{move.new_id}")
    verdict = styled(" Passed.", "green") if result.passed else styled(" Failed.", "red")
    out.line(result.message, *([verdict] if result.check else []))
    _warn(result.warnings, out)
    _report(result.problems, out)


def show_flow(result: "FlowChange", _request: object, out: Output) -> None:
    out.line(result.message)
    if result.flow:
        out.line("  ", styled(out.path(result.flow.path), "dim"))
    _warn(result.warnings, out)


def show_flows(result: "FlowListing", _request: object, out: Output) -> None:
    rows: list[list[Cell]] = [
        [
            "*" * flow.current,
            styled(flow.slug, "bold" * flow.current),
            counted(flow.items, "item"),
            flow.title,
        ]
        for flow in result.flows
    ]
    out.table(rows)
    if not rows:
        out.line("There are no flows. Start one with `claimant flow create TITLE`.")
    _report(result.problems, out)


def _neighbours(neighbours: Iterable["Neighbour"], out: Output) -> None:
    rows: list[list[Cell]] = []
    for near in neighbours:
        phrase = near.relation.phrase if near.direction == "outgoing" else near.relation.inverse_phrase
        item = near.evidence
        state = styled("" if item.state == "active" else f" ({item.state})", "dim")
        rows.append(
            [phrase, [styled(f"E{item.evidence_id}", "bold"), state], _place(item), _reason(item, 60)]
        )
    out.table(rows, indent=2)


def _place(item: "ItemView") -> Part:
    return item.place if item.anchor.file_path else styled(f"({item.place or 'no source'})", "dim")


def _reason(item: "ItemView", room: int) -> list[Part]:
    why, tags = one_line(item.justification), _tags(item)
    if display_width(why) > room:
        why = why[:room]
        while display_width(why) > room - 3:
            why = why[:-1]
        return [f"{why}..."]
    return [why, " " * bool(why), tags] if display_width(why) + _width(tags) < room else [why]


def _tags(item: "ItemView") -> Part:
    return styled(" ".join(f"#{tag}" for tag in item.tags), "blue")


def _graded(word: str) -> Part:
    return styled(word, _STYLES.get(word, ""))


def _width(cell: Cell) -> int:
    parts = cell if isinstance(cell, list) else [cell]
    return sum(display_width(part if isinstance(part, str) else part.text) for part in parts)


def _heading(title: str, out: Output) -> None:
    out.line()
    out.line(styled(title, "bold"))


def _diff(diff: str, out: Output) -> None:
    for line in diff.split("\n")[2:]:
        out.line("  ", styled(line, _DIFF_STYLES.get(line[:1], "")))


def _warn(warnings: Iterable[str], out: Output) -> None:
    for warning in warnings:
        out.note(warning)


def _report(problems: Sequence["ProblemView"], out: Output) -> None:
    from lsp_server.evidence.format.reading import OLDER_FORMAT

    for problem in problems:
        out.note(
            f"{out.path(out.workspace.store / problem.path)}:{problem.line}: {problem.message} {problem.fix}"
        )
    if any(problem.message == OLDER_FORMAT for problem in problems):
        out.note("`claimant evidence migrate` converts every older file.")


RENDERERS: dict[str, Renderer] = {
    **{f"evidence.{verb}": show_change for verb in ("update", "move", "relate", "unrelate")},
    **{f"evidence.{verb}": show_change for verb in ("activate", "deactivate", "toggle")},
    **{f"evidence.{verb}": show_change for verb in ("archive", "restore", "delete")},
    **{f"evidence.{verb}": show_new_items for verb in ("add", "template", "migrate", "import")},
    "evidence.draft": show_draft,
    "evidence.list": show_listing,
    "evidence.find": show_listing,
    "evidence.why": show_why,
    "evidence.related": show_related,
    "evidence.context": show_context,
    "evidence.diff": show_diff,
    "evidence.graph": show_graph,
    "evidence.suggest": show_suggestions,
    "evidence.refresh": show_refresh,
    **{f"flow.{verb}": show_flow for verb in ("create", "switch", "rename", "delete", "restore")},
    "flow.list": show_flows,
}
