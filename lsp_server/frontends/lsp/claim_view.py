"""A judgement as diagnostics."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import attrs
from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Level

from lsp_server.claims.companions import Companion, companions_in
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import page_uri
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import PathStep
from lsp_server.frontends.lsp.places import FileView, Places
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.protocol import DiagnosticWithSteps
from lsp_server.frontends.lsp.publisher import SOURCE, FileDiagnostics

_LEVEL_BY_BASIS = {
    Basis.PROVEN: Level.Error,
    Basis.INFERRED: Level.Warning,
    Basis.HEURISTIC: Level.Information,
    Basis.UNKNOWN: Level.Hint,
}
_LEVEL_BY_SEVERITY = {
    Severity.CRITICAL: Level.Error,
    Severity.HIGH: Level.Error,
    Severity.MEDIUM: Level.Warning,
    Severity.LOW: Level.Information,
    Severity.INFO: Level.Hint,
}

_Steps = tuple[PathStep, ...]
_Paths = tuple[_Steps, ...]


class _Inputs(NamedTuple):
    """All that a diagnostic is made from."""

    claim: Claim
    paths: _Paths
    grounds: _Steps
    files: dict[str, FileView]

    def still_hold(self, claim: Claim, paths: _Paths, grounds: _Steps, places: Places) -> bool:
        is_same = (self.claim, self.paths, self.grounds) == (claim, paths, grounds)
        return is_same and all(places.file(name) is file for name, file in self.files.items())


class ClaimView:
    """Built on a thread. A diagnostic whose inputs are as in `previous` is reused, to keep saves fast."""

    def __init__(
        self, project: OpenProject, judgement: Judgement, places: Places, previous: "ClaimView | None"
    ) -> None:
        self.judgement = judgement
        self.places = places
        self._made: dict[str, tuple[_Inputs, types.Diagnostic]] = {}
        reusable = previous._made if previous else {}
        by_file = defaultdict(list)
        # Such an editor lists every step above our hover, which many paths would push out of sight.
        most_paths = 1 if project.client.hover_shows_diagnostics else None
        for claim in judgement.standing:
            if not claim.location.file_path:
                continue
            paths, grounds = judgement.paths(claim.id)[:most_paths], judgement.grounds(claim.id)
            known = reusable.get(claim.id)
            if known and known[0].still_hold(claim, paths, grounds, places):
                inputs, diagnostic = known
            else:
                cited = (step.span.file_path for steps in (*paths, grounds) for step in steps)
                files = {name: places.file(name) for name in {claim.location.file_path, *cited}}
                inputs = _Inputs(claim, paths, grounds, files)
                diagnostic = _diagnostic(claim, paths, grounds, places)
            self._made[claim.id] = (inputs, diagnostic)
            by_file[places.file(claim.location.file_path)].append(diagnostic)
        self._companions: dict[str, list[tuple[Companion, types.Diagnostic]]] = defaultdict(list)
        for companion in companions_in(judgement, places.documents):
            name, diagnostic = companion.span.file_path, _companion_diagnostic(companion, places)
            self._companions[name].append((companion, diagnostic))
            by_file[places.file(name)].append(diagnostic)
        self.entries: dict[Path, FileDiagnostics] = {
            file.path: FileDiagnostics(file.uri, diagnostics, file.document)
            for file, diagnostics in by_file.items()
            if file.document or project.shows(file.path)
        }
        self.files = (judgement.claims_by_file.keys() | self._companions.keys()) - {""}
        self.problems = [*judgement.failures, *judgement.notes]
        """Tools that did not run, and verdicts and other stored files that could not be read."""

    def diagnostic(self, claim_id: str) -> types.Diagnostic | None:
        return self._made[claim_id][1] if claim_id in self._made else None

    def diagnostics_in(self, name: str, claim: Claim) -> list[types.Diagnostic]:
        """Its own, if it is in this file, and its companions there."""
        own = self.diagnostic(claim.id) if claim.location.file_path == name else None
        others = (shown for companion, shown in self._companions.get(name, ()) if companion.claim is claim)
        return [*filter(None, [own]), *others]

    def underlined_at(self, name: str, position: types.Position) -> set[str]:
        """The ids of the claims that have a diagnostic there."""
        entry = self.entries.get(self.places.file(name).path)
        shown = entry.diagnostics if entry else ()
        return {
            one.data["claim_id"] for one in shown if one.data and one.range.start <= position <= one.range.end
        }

    def companions(self, name: str) -> list[Companion]:
        return [companion for companion, _ in self._companions.get(name, ())]

    def says_the_same_as(self, other: "ClaimView | None") -> bool:
        if other is None or self._statement() != other._statement():
            return False
        if any(self.judgement.paths(name) != other.judgement.paths(name) for name in self._made):
            return False
        return all(self.diagnostic(claim_id) == other.diagnostic(claim_id) for claim_id in self._made)

    def _statement(self) -> object:
        judgement = self.judgement
        return judgement.claims, judgement.inputs.verdicts, judgement.summary, judgement.gaps, self.problems


def level_of(claim: Claim) -> Level:
    # The protocol numbers its levels from the most severe, so the lower level is the larger number.
    return max(_LEVEL_BY_BASIS[claim.confidence_basis], _LEVEL_BY_SEVERITY[claim.severity])


def _diagnostic(claim: Claim, paths: _Paths, grounds: _Steps, places: Places) -> types.Diagnostic:
    steps = [
        {
            "location": places.locate_as_json(step.span),
            "message": step.note if len(paths) == 1 else f"Path {number}: {step.note}",
        }
        for number, path in enumerate(paths, 1)
        for step in path
    ]
    steps += [
        {"location": places.locate_as_json(one.span), "message": f"Grounds: {one.note}"} for one in grounds
    ]
    return DiagnosticWithSteps(
        range=places.locate(claim.location).range,
        message=f"{claim.message}\n{claim.advice.advice}" if claim.advice else claim.message,
        severity=level_of(claim),
        code=claim.type,
        code_description=types.CodeDescription(page) if (page := page_uri(claim.type)) else None,
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary] if claim.type == "dead_code" else None,
        steps=steps,
        data={"claim_id": claim.id},
    )


def _companion_diagnostic(companion: Companion, places: Places) -> types.Diagnostic:
    """With only its own path, since all of a claim's paths would be most of what a save sends."""
    own = _diagnostic(companion.claim, (companion.path,), (), places)
    return attrs.evolve(
        own,
        range=places.locate(companion.span).range,
        message=companion.message + own.message.removeprefix(companion.claim.message),
        data={"claim_id": companion.claim.id, "companion": True},
    )
