"""Arbitration without the engine: findings and proofs are given by the test."""

import textwrap

from lsp_server.claims.arbitration.arbiter import Decisions, Facts, arbitrate, judged_claim
from lsp_server.claims.arbitration.decisions import baseline_entry, verdict_on
from lsp_server.claims.arbitration.following import Files
from lsp_server.claims.claimants.candidate import location_of
from lsp_server.claims.claimants.engine import engine_candidate
from lsp_server.claims.claimants.outside import outside_candidate
from lsp_server.contracts.feedback import FeedbackEvent
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.contracts.submissions import OutsideClaim
from lsp_server.engine.facts import Examination, Finding
from lsp_server.engine.languages.python.subjects import Subjects
from lsp_server.workspace.snapshot import SourceFile

SQL = "sql_injection"


class Arbitrator:
    def __init__(self, text, path="app.py", others=None):
        self.path = path
        texts = {path: text, **(others or {})}
        self.files = {name: SourceFile.of(textwrap.dedent(text).lstrip("\n")) for name, text in texts.items()}
        self.examinations = {}

    def span(self, code, occurrence=0):
        lines = self.files[self.path].lines
        number, line = [(n, line) for n, line in enumerate(lines, 1) if code in line][occurrence]
        return Span(self.path, number, line.index(code), number, line.index(code) + len(code))

    def subject(self, span):
        return Subjects(self.files[span.file_path].text).at(span)

    def found(self, sink, *paths, occurrence=0, basis=Basis.PROVEN, type=SQL, **fields):
        subject = self.subject(self.span(sink, occurrence))
        steps = [
            (*(PathStep(self.span(code), "") for code in path), PathStep(subject.span, "")) for path in paths
        ]
        name = (subject.span, subject.symbol, subject.sink_text, subject.ordinal)
        finding = Finding(type, 89, Severity.HIGH, basis, *name, "reached", paths=tuple(steps), **fields)
        return engine_candidate(finding)

    def said(self, claimant, code, *, kind="tool", type=SQL, occurrence=0, message="suspicious", **fields):
        location = location_of(self.span(code, occurrence))
        claim = OutsideClaim(
            claimant=claimant, kind=kind, type=type, location=location, message=message, **fields
        )
        return outside_candidate(claim, self.files.get, self.subject)

    def knows(self, code, *, sinks=(), **fields):
        subjects = tuple(self.subject(self.span(sink)) for sink in sinks)
        self.examinations[self.span(code)] = Examination(subjects, **fields)

    def rule(self, candidates, **decisions):
        facts = Facts(
            Files(self.files.get, lambda path: path not in self.files),
            lambda _, span: self.examinations.get(span, Examination()),
            input_types={SQL},
        )
        return arbitrate(candidates, facts, Decisions(**decisions))

    def claims(self, *candidates, **decisions):
        ruling = self.rule(candidates, **decisions)
        return [judged_claim(ruling.entrant_of[candidate]) for candidate in candidates]

    def fates(self, *candidates, **decisions):
        reasons = [claim.suppression_reason or "Stands" for claim in self.claims(*candidates, **decisions)]
        return [reason.replace(":", " ").split()[0] for reason in reasons]

    def verdict(self, candidate, feedback_type="reject", reason="Only staff can call it.", **fields):
        ruling = self.rule([candidate])
        event = FeedbackEvent(
            event_id=f"fb_{candidate.claim.id}",
            feedback_type=feedback_type,
            target_type="claim",
            target_id=candidate.claim.id,
            reason=reason,
            timestamp="2026-01-01T00:00:00Z",
            **fields,
        )
        return verdict_on(ruling.entrant_of[candidate], ruling.schemes[0], [event])

    def debt(self, *candidates):
        ruling = self.rule(candidates)
        return [baseline_entry(entrant, ruling.schemes[0]) for entrant in ruling.entrants]
