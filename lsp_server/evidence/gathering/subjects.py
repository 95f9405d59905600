"""A plan for each kind of subject: a claim, a sink, a route, a trace or a change."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import type_title
from lsp_server.claims.triage import priority
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.routes import route_label
from lsp_server.contracts.sinks import Sink
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.contracts.traces import Direction, StepKind
from lsp_server.engine.api import RouteInfo, Step
from lsp_server.evidence.gathering.plan import Plan, Role
from lsp_server.evidence.gathering.planner import Planner
from lsp_server.evidence.vocabulary import Relevance
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.wording import counted

_MOST_OTHER_PATHS = 2
_MOST_BRANCH_PINS = 8
_MOST_CLAIMS = 10
_MOST_CHANGES = 80
_MOST_ROUTES = 2
_ENDS = (StepKind.SOURCE, StepKind.SINK, StepKind.LOST)
_BESIDE_THE_WAY = (StepKind.CHECK, StepKind.GUARD)


@contextmanager
def _planning(plan: Plan, reporter: Reporter) -> Iterator[Planner]:
    with plan.judgement.engine.analysed(plan.judgement.snapshot, reporter) as (engine, _):
        planner = Planner(plan, engine)
        yield planner
        planner.add_surroundings()


def for_claim(judgement: Judgement, claim: Claim, reporter: Reporter) -> Plan:
    title = type_title(claim.type, judgement.inputs.options)
    request = f'Decide whether the claim "{title}" ({claim.id}) is true, and if so how to fix it.'
    plan, paths = Plan(judgement, f"claim {claim.id}", "", request), judgement.paths(claim.id)
    with _planning(plan, reporter) as planner:
        _name_after(planner, claim.type, claim.location.span)
        best = next(iter(paths), ())
        start = best[0].span if best else claim.location.span
        for route in planner.routes_to(start)[: 1 if best else _MOST_ROUTES]:
            planner.add_route_to(route, start, Relevance.HIGH)
        planner.add_claim(claim, best, Relevance.HIGH)
        for span in _after_storage(best):
            for route in planner.routes_to(span)[:1]:
                plan.lead(planner.add_route(route, Relevance.MEDIUM), span)
        others = [path for path in paths[1:] if not plan.holding(path[0].span)][:_MOST_OTHER_PATHS]
        for path in others:
            why = f"Other input for the same sink starts here: {path[0].note}."
            plan.lead(plan.add(path[0].span, Role.GROUND, Relevance.LOW, why), claim.location.span)
    return plan


def _after_storage(path: Sequence[PathStep]) -> list[Span]:
    """Where another request reads what the first one stored."""
    return [step.span for step in path if step.is_shared][-1:]


def for_sink(judgement: Judgement, sink: Sink, trail: Sequence[Step], reporter: Reporter) -> Plan:
    title = type_title(sink.type, judgement.inputs.options)
    request = (
        f"Decide whether an attacker can control what this sink ({title}) is given, "
        f"and if so how to fix it. Its status is {sink.status}."
    )
    plan, span = Plan(judgement, f"claim {sink.id}", "", request), sink.location.span
    plan.remarks = sink.reason
    with _planning(plan, reporter) as planner:
        _name_after(planner, sink.type, span)
        end = sink.trail_end and sink.trail_end.span[:2]
        branches = sorted(_branches(trail), key=lambda branch: all(step.span[:2] != end for step in branch))
        _add_branches(planner, [branch[::-1] for branch in branches], "Trail to the sink", trail)
        plan.add(span, Role.PATH, Relevance.HIGH, f"The sink ({title}) is `{sink.operation}`.")
    return plan


def for_trace(judgement: Judgement, steps: Sequence[Step], direction: Direction, reporter: Reporter) -> Plan:
    plan = Plan(judgement, "", "", "")
    with judgement.engine.analysed(judgement.snapshot, reporter) as (engine, _):
        branches = sorted(_branches(steps), key=lambda branch: branch[-1].kind not in _ENDS[:2])
        ordered = [branch[::-1] if direction is Direction.BACK else branch for branch in branches]
        _add_branches(Planner(plan, engine), ordered, "Trace", steps)
    return plan


def for_route(judgement: Judgement, label: str, reporter: Reporter) -> Plan:
    routes = _routes_named(judgement, label)
    label = route_label(*routes[0].key)
    request = f"Review {label}: who can reach it, and whether it handles its input safely."
    plan = Plan(judgement, f"route {label}", f"Route {label}", request)
    with _planning(plan, reporter) as planner:
        for route in routes:
            if handler := planner.add_route(route, Relevance.HIGH):
                planner.look_around([Span(*handler.place[:2], 0, handler.place.end_line, 0)])
        reached = (
            claim
            for claim in sorted(judgement.standing, key=priority)
            if any(route.key in judgement.entrant(claim.id).access.routes for route in routes)
        )
        for turn, claim in enumerate(list(reached)[:_MOST_CLAIMS]):
            paths = judgement.paths(claim.id)
            own = (path for path in paths if not set(routes).isdisjoint(planner.routes_to(path[0].span)))
            planner.add_claim(claim, next(own, ()), Relevance.MEDIUM if turn else Relevance.HIGH)
        steps = [step for route in routes for step in planner.inputs_of(route)]
        branches = sorted(
            _branches(steps, until=StepKind.STORAGE), key=lambda one: one[-1].kind is not StepKind.SINK
        )
        _add_branches(planner, branches, "Input of the route", steps, is_extra=True)
    return plan


def for_change(judgement: Judgement, revision: str, reporter: Reporter) -> Plan:
    """`judgement` compares with the same revision."""
    request = f"Review what has changed since {revision} for security faults."
    plan = Plan(judgement, f"since {revision}", f"Changes since {revision}", request)
    changes = [
        one
        for path, now in sorted(judgement.snapshot.files.items())
        for one in _changes(path, judgement.earlier_files.get(path), now)
    ]
    with _planning(plan, reporter) as planner:
        for turn, claim in enumerate(sorted(judgement.standing, key=priority)[:_MOST_CLAIMS]):
            path = next(iter(judgement.paths(claim.id)), ())
            start = path[0].span if path else claim.location.span
            for route in planner.routes_to(start)[:1]:
                plan.lead(planner.add_route(route, Relevance.MEDIUM), start)
            planner.add_claim(claim, path, Relevance.MEDIUM if turn else Relevance.HIGH)
        left_out = set()
        for span, verb in changes:
            if len(plan) >= _MOST_CHANGES and not plan.holding(span):
                left_out.add(span.file_path)
            elif plan.add(span, Role.CHANGE, Relevance.MEDIUM, f"Lines were {verb} here since {revision}."):
                planner.look_around([span])
                for route in planner.routes_handled_at(span)[:1]:
                    planner.add_route(route, Relevance.MEDIUM)
        if left_out:
            plan.warnings.append(
                f"A flow gets {_MOST_CHANGES} pins at most, "
                f"so changes in {counted(len(left_out), 'file')} are left out."
            )
    if not len(plan):
        cause = f"No Python file or page template has changed since {revision}."
        raise ClaimantError(cause, "Name an earlier revision.", code=ErrorCode.NOT_FOUND, field="since")
    return plan


def _changes(path: str, then: SourceFile | None, now: SourceFile) -> Iterator[tuple[Span, str]]:
    """Line by line, so that each goes to its own function."""
    if then == now:
        return
    matcher = difflib.SequenceMatcher(None, then.lines if then else [], now.lines, autojunk=False)
    for kind, old_first, old_last, first, last in matcher.get_opcodes():
        written = [n + 1 for n in range(first, last) if now.lines[n].strip()] if kind != "equal" else []
        verb = "added" if kind == "insert" else "changed"
        yield from ((Span(path, line, 0, line, 0), verb) for line in written)
        if kind == "delete" and then and "".join(then.lines[old_first:old_last]).strip():
            near = (
                n + 1
                for n in (first, first - 1, first + 1)
                if 0 <= n < len(now.lines) and now.lines[n].strip()
            )
            yield from [(Span(path, line, 0, line, 0), "removed") for line in near][:1]


def _name_after(planner: Planner, claim_type: str, span: Span) -> None:
    _, name = planner.plan.extent(span) or (None, ":")
    planner.plan.title = f"{planner.title_of(claim_type)} in {span.file_path if ':' in name else name}"
    planner.plan.tags = [claim_type]


def _branches(steps: Sequence[Step], until: StepKind | None = None) -> Iterator[list[Step]]:
    """From the root to each end, or to the first step of the kind `until`."""
    way, above = (
        [step for step in steps if step.kind not in _BESIDE_THE_WAY and not step.is_limit],
        list[Step](),
    )
    for step, following in zip(way, (*way[1:], None), strict=False):
        above[step.depth :] = [step]
        is_beyond = any(one.kind is until for one in above[:-1])
        if not is_beyond and (step.kind is until or following is None or following.depth <= step.depth):
            yield list(above)


def _add_branches(
    planner: Planner,
    branches: Sequence[Sequence[Step]],
    what: str,
    steps: Sequence[Step],
    *,
    is_extra: bool = False,
) -> None:
    """The first is the one that matters most. The others add only what is new, while there is room."""
    plan, before = planner.plan, len(planner.plan)
    for turn, branch in enumerate(branches):
        path = [PathStep(step.span, "" if not step.depth else step.note) for step in branch]
        relevance = Relevance.MEDIUM if turn or is_extra else Relevance.HIGH
        if not (turn or is_extra):
            for route in planner.routes_to(path[0].span)[:1]:
                planner.add_route_to(route, path[0].span, relevance)
            planner.add_path(path, what, relevance)
            continue
        previous = None
        for step in path:
            if known := plan.holding(step.span):
                known.focus.add(step.span.start_line)
            elif len(plan) - before >= _MOST_BRANCH_PINS:
                break
            else:
                known = plan.add(step.span, Role.PATH, relevance, f"{what}: {step.note}.")
            plan.lead(previous, step.span)
            previous = known
            planner.look_around([step.span])
    for check in (step.span for step in steps if step.kind is StepKind.CHECK):
        if pin := plan.holding(check):
            pin.focus.add(check.start_line)


def _routes_named(judgement: Judgement, label: str) -> list[RouteInfo]:
    """As `routes` prints it: `GET /a`, `GET,POST /a`, or `/a` for all its methods."""
    start = min((label.index(mark) for mark in "/(^" if mark in label), default=label.rfind(" ") + 1)
    methods, path = set(label[:start].upper().replace(",", " ").split()), label[start:].strip()
    routes = judgement.report.routes
    at_path = [one for one in routes if path in (one.key.path, f"({one.key.handler})")]
    exact = [one for one in at_path if not methods or not methods.isdisjoint(one.key.methods)]
    if found := exact or [one for one in at_path if "ANY" in one.key.methods]:
        return found
    near = difflib.get_close_matches(
        label, [route_label(*one.key) for one in at_path or routes], n=3, cutoff=0.3
    )
    fix = f"Try {' or '.join(near)}." if near else "`claimant routes` lists them."
    in_editor = fix if near else ""
    raise ClaimantError(
        f"There is no route {label[:200]}.",
        fix,
        code=ErrorCode.NOT_FOUND,
        field="route",
        editor_fix=in_editor,
    )
