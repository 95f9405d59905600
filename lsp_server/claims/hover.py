"""A claim in Markdown: what it is, its path, the verdict, and what it rests on. Each thing is said once."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from lsp_server.claims.arbitration.exposure_notes import names_its_exposure
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import assumptions_beyond_path, cwe_uri, page_uri, type_title, why_suppressed
from lsp_server.claims.summary import fate
from lsp_server.claims.triage import priority
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.sinks import Sink, SinkStatus
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.engine.api import Options
from lsp_server.workspace.wording import code_span, counted, escape_markdown, prose_markdown

_MOST_CLAIMS = 5
_MOST_STEPS = 12
_MOST_LISTED = 5


def claims_at(judgement: Judgement, file_path: str, line: int) -> list[Claim]:
    """Those that stand come first. A superseded claim is left out where its winner is on the line too."""
    here = [
        claim
        for claim in judgement.claims_by_file.get(file_path, ())
        if claim.location.start_line <= line <= claim.location.end_line and fate(claim) != "outdated"
    ]
    spoken_for = {
        rival.id for claim in here if fate(claim) != "superseded" for rival in judgement.rivals(claim.id)
    }
    shown = (claim for claim in here if claim.id not in spoken_for)
    return sorted(shown, key=lambda claim: (claim.suppressed, priority(claim)))


def describe_sinks(sinks: Sequence[Sink], options: Options) -> str:
    """A reached one is described by its claim, above."""
    lines = ["**Sink: reached**"] * any(sink.status is SinkStatus.REACHED for sink in sinks)
    for sink in [one for one in sinks if one.status is not SinkStatus.REACHED][:_MOST_CLAIMS]:
        name = [escape_markdown(type_title(sink.type, options)), sink.operation and code_span(sink.operation)]
        lines.append(
            f"**Sink: {sink.status}** ({', '.join(filter(None, name))}). {prose_markdown(sink.reason)}"
        )
    return "\n\n".join(lines)


@dataclass(frozen=True)
class ClaimHover:
    judgement: Judgement
    uri_of: Callable[[str], str] | None = None
    """A file's URI by its name. Without it there are no links."""
    shown_as_diagnostics: Collection[str] = ()
    """The claims whose message, advice, path and grounds the editor shows beside this text."""

    def on_line(self, file_path: str, line: int, passing: Sequence[Claim] = ()) -> str | None:
        """`passing` are the claims that have a companion on the line."""
        claims = list(
            {one.id: one for one in (*claims_at(self.judgement, file_path, line), *passing)}.values()
        )
        parts = [self.describe(claim) for claim in claims[:_MOST_CLAIMS]]
        if len(claims) > _MOST_CLAIMS:
            parts.append(f"And {counted(len(claims) - _MOST_CLAIMS, 'more claim')}.")
        return "\n\n---\n\n".join(parts) or None

    def describe(self, claim: Claim) -> str:
        obligation, is_shown = claim.proof_obligation, claim.id in self.shown_as_diagnostics
        against = self.judgement.entrant(claim.id).candidate.counterevidence
        blocks = [
            self._heading(claim),
            "" if is_shown else prose_markdown(claim.message),
            self._verdict(claim),
            *(() if is_shown else self._as_in_the_diagnostic(claim)),
            self._cause(claim),
            _routes(claim),
            _listed("Also claimed by", list(self._rivals(claim))),
            _listed(
                "The proof assumes" if fate(claim) == "refuted" else "Assumes",
                _each(assumptions_beyond_path(obligation.assumptions)),
            ),
            _listed("Wrong if", _each(obligation.broken_if)),
            _listed("Unknown", _each(obligation.unknowns)),
            _listed("Against it", _each(against)),
            code_span(claim.id),
        ]
        return "\n\n".join(filter(None, blocks))

    def _heading(self, claim: Claim) -> str:
        title = escape_markdown(type_title(claim.type, self.judgement.inputs.options))
        own_word = f", calls itself {claim.claimed_basis}" if claim.claimed_basis else ""
        claimant = claim.claimants[0]
        parts = [
            f"**{self._link(title, page_uri(claim.type))}**",
            claim.severity,
            f"{claim.confidence_basis}{own_word} ({claim.confidence:.0%} confidence)",
            self._link(f"CWE-{claim.cwe}", cwe_uri(claim.cwe)) if claim.cwe else "",
            ""
            if claimant.startswith("claimant:") or claimant == claim.type
            else f"from {code_span(claimant)}",
        ]
        return " · ".join(filter(None, parts))

    def _as_in_the_diagnostic(self, claim: Claim) -> Iterator[str]:
        if claim.advice and fate(claim) in ("stands", "baseline"):
            yield f"**Fix:** {prose_markdown(claim.advice.advice)}"
        yield self._path(claim)
        yield _listed("Grounds", _first(list(map(self._step, self.judgement.grounds(claim.id)))))

    def _verdict(self, claim: Claim) -> str:
        sentences, verdict = [], self.judgement.verdict(claim.id)
        if fate(claim) == "baseline":
            sentences.append("**In the baseline.**")
        elif claim.suppressed and not (verdict and fate(claim) == "rejected"):
            reason = prose_markdown(why_suppressed(self.judgement, claim))
            sentences.append(re.sub(r"^\w+", r"**\g<0>**", reason))
        if verdict:
            event = verdict.event
            who = escape_markdown(f"by {event.user_id or 'someone'} on {event.timestamp[:10]}")
            why = f": {prose_markdown(event.reason)}" if event.reason else "."
            sentences.append(f"**{event.feedback_type.past_tense}** {who}{why}")
        for event in () if verdict else self.judgement.inputs.proposals:
            if event.target_id == claim.id:
                why = prose_markdown(event.reason or "no reason given")
                sentences.append(f"An agent proposes to {event.feedback_type} it: {why}")
        return "\n\n".join(sentences)

    def _cause(self, claim: Claim) -> str:
        if not (group := self.judgement.groups.of(claim.id)):
            return ""
        others = counted(len(group.claim_ids) - 1, "other claim")
        place = self._place(group.location.span)
        return f"**Cause:** {prose_markdown(group.message)} ({place}), shared with {others}"

    def _rivals(self, claim: Claim) -> Iterator[str]:
        for rival in () if fate(claim) == "superseded" else self.judgement.rivals(claim.id):
            # As its claimant said it, without the clause on who can reach it.
            said = self.judgement.entrant(rival.id).candidate.claim.message
            own_word = f" (calls itself {rival.claimed_basis})" if rival.claimed_basis else ""
            yield (
                code_span(rival.claimants[0])
                + own_word
                + f": {prose_markdown(said)}" * (said not in claim.message)
            )

    def _path(self, claim: Claim) -> str:
        paths = self.judgement.paths(claim.id)
        if not paths:
            return ""
        steps = [f"{number}. {self._step(step)}" for number, step in enumerate(paths[0], 1)]
        if len(steps) > _MOST_STEPS:
            left_out = counted(len(steps) - _MOST_STEPS + 1, "step")
            steps[_MOST_STEPS - 2 : -1] = [f"{_MOST_STEPS - 1}. … {left_out} …"]
        title = "**Path**" + (f" (1 of {len(paths):,})" if len(paths) > 1 else "")
        return "\n".join([title, "", *steps])

    def _step(self, step: PathStep) -> str:
        return f"{self._place(step.span)} {prose_markdown(step.note)}"

    def _place(self, span: Span) -> str:
        uri = self.uri_of and f"{quote(self.uri_of(span.file_path), safe='/:%')}#L{span.start_line}"
        return self._link(escape_markdown(f"{span.file_path}:{span.start_line}"), uri)

    def _link(self, text: str, uri: str | None) -> str:
        return f"[{text}]({uri})" if uri and self.uri_of else text


def _routes(claim: Claim) -> str:
    if not (claim.exposure and claim.routes):
        return ""
    # The message names a route with all its methods, and the list has an entry for each method.
    if names_its_exposure(claim.message) and len({one.partition(" ")[2] for one in claim.routes}) == 1:
        return ""
    return _listed(f"Routes ({claim.exposure.label})", _first(list(map(code_span, claim.routes))))


def _each(sentences: Sequence[str]) -> list[str]:
    return list(map(prose_markdown, sentences))


def _first(items: list[str]) -> list[str]:
    others = items[_MOST_LISTED:]
    return [*items[:_MOST_LISTED], *[f"… and {len(others):,} more"] * bool(others)]


def _listed(title: str, items: list[str]) -> str:
    if len(items) < 2:
        return f"**{title}:** {items[0]}" if items else ""
    return "\n".join([f"**{title}**", "", *(f"- {item}" for item in items)])
