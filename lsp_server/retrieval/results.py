"""A retrieved symbol as a claim, with its code and the route that led to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lsp_server.claims.claimants.identity import claim_id
from lsp_server.contracts.claims import Claim, Evidence, EvidenceKind, Location, ProofObligation, Provenance
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.specs import RetrieveSpec
from lsp_server.engine.api import LinkKind, Unit
from lsp_server.redaction.snapshots import public_id
from lsp_server.retrieval.graph import Edge, Graph
from lsp_server.retrieval.hybrid import WEIGHTS
from lsp_server.retrieval.ranking import Ranking
from lsp_server.retrieval.symbols import symbols_in
from lsp_server.retrieval.words import title
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.wording import counted

_CLAIMANT = "retrieval"
_TYPE = "retrieval_result"
_BASES = {"graph_guided": Basis.INFERRED, "vector": Basis.UNKNOWN, "hybrid": Basis.HEURISTIC}
_METHODS = {
    "graph_guided": "Ranked by distance from the seeds in the symbol graph, and then by centrality.",
    "vector": "Ranked by the cosine between embeddings.",
    "hybrid": "Ranked by the symbol graph, words, and any git history and embeddings, weighed together.",
}
_LIKENESSES = {
    "file": "is in a seed's file",
    "query": "has words of the query",
    "text": "shares words",
    "identifiers": "shares identifiers",
    "file_changed_with": "is in a file that changed with a seed",
}


@dataclass(frozen=True)
class Results:
    graph: Graph
    snapshot: Snapshot
    parent: Snapshot | None
    spec: RetrieveSpec
    seeds: Sequence[Unit]
    ranking: Ranking

    @property
    def method(self) -> str:
        return _METHODS[self.spec.mode]

    def claim(self, unit: Unit, score: float) -> Claim:
        symbol, edges = self.graph.symbols[unit], self._route(unit)[1]
        guesses = [
            "A method call on this route is matched by name, since its receiver's type is not known."
        ] * any(edge.kind is LinkKind.MAY_CALL for edge in edges)
        return Claim(
            id=claim_id(_CLAIMANT, _TYPE, unit.path, unit.name, "", 0),
            type=_TYPE,
            severity=Severity.INFO,
            confidence=round(min(score, 1), 4),
            confidence_basis=_BASES[self.spec.mode],
            proof_obligation=ProofObligation(
                assumptions=["No name on the route is rebound at run time."] * bool(edges),
                unknowns=guesses + ["Likeness is no proof that code is related."] * self._is_alike_only(unit),
            ),
            location=Location(file_path=unit.path, start_line=symbol.start_line, end_line=symbol.end_line),
            message=self._reason(unit),
            claimants=[_CLAIMANT],
            new=self._is_new(unit),
        )

    def evidence(self, unit: Unit, claim: Claim) -> Evidence:
        place, has_code = claim.location, self.spec.include_code
        lines = self.snapshot.files[unit.path].lines[place.start_line - 1 : place.end_line]
        return Evidence(
            id=f"{claim.id}-0",
            kind=EvidenceKind.CODE_SNIPPET if has_code else EvidenceKind.CALL_PATH,
            location=place,
            content="\n".join(lines) if has_code else "",
            provenance=Provenance(engine=_CLAIMANT, snapshot_id=self._snapshot_id),
            claim_ids=[claim.id],
            note=claim.message,
        )

    @cached_property
    def _snapshot_id(self) -> str:
        return public_id(self.snapshot)

    def row(self, unit: Unit) -> dict[str, Any]:
        """What the claim says in words, as data."""
        (start, edges), name = self._route(unit), self.graph.name
        sources = [start, *(edge.to for edge in edges)]
        return {
            "symbol": name(unit),
            "kind": self.graph.symbols[unit].kind,
            "is_seed": unit in self.seeds,
            "route": [
                {"from": name(source), "relation": edge.phrase, "to": name(edge.to)}
                for source, edge in zip(sources, edges, strict=False)
            ],
            "scores": {measure: round(part.get(unit, 0), 4) for measure, part in self.ranking.parts.items()},
        }

    def _route(self, unit: Unit) -> tuple[Unit, list[Edge]]:
        return self.ranking.expansion.route(unit) if self.ranking.expansion else (unit, [])

    def _is_alike_only(self, unit: Unit) -> bool:
        return unit not in self.seeds and not self._route(unit)[1]

    def _reason(self, unit: Unit) -> str:
        (start, edges), name = self._route(unit), self.graph.name
        if unit in self.seeds:
            return f"{name(unit)} is a seed."
        count = self.ranking.commits.get(unit)
        together = [f"changed with a seed in {counted(count, 'commit')}"] if count else []
        if edges:
            steps = ", which ".join(f"{edge.phrase} {name(edge.to)}" for edge in edges)
            return " ".join([f"{name(start)} {steps}.", *(f"{title(unit)} {how}." for how in together)])
        how = [*together, *self._likenesses(unit)] or ["is close in meaning"]
        return f"{name(unit)} {' and '.join(how[:2])}."

    def _likenesses(self, unit: Unit) -> list[str]:
        """What counted the most comes first."""
        signs = {name: self.ranking.parts.get(name, {}).get(unit, 0) * WEIGHTS[name] for name in _LIKENESSES}
        return [_LIKENESSES[name] for name in sorted(signs, key=lambda name: -signs[name]) if signs[name]]

    def _is_new(self, unit: Unit) -> bool | None:
        """Whether its own text has changed since the parent snapshot."""
        if self.parent is None:
            return None
        before = self.parent.files.get(unit.path)
        if before is None or before.digest == self.snapshot.files[unit.path].digest:
            return before is None
        text = self.graph.symbols[unit].text
        if self.graph.symbols[unit].kind == "variable":
            return f"\n{text}\n" not in f"\n{before.text}\n"
        return not any((old.unit, old.text) == (unit, text) for old in symbols_in(unit.path, before))
