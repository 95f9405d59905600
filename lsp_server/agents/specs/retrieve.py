"""The executor of retrieve specs."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from lsp_server.agents.specs.executors import Execution
from lsp_server.agents.specs.repositories import Repository
from lsp_server.contracts.envelope import Conclusion, ResultEnvelope
from lsp_server.contracts.specs import RetrieveSpec
from lsp_server.engine.api import Options, Unit
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.retrieval.index import Index
from lsp_server.retrieval.model import require_extra
from lsp_server.retrieval.ranking import GRAPH_WEIGHT, VECTOR_WEIGHT, best
from lsp_server.retrieval.results import Results
from lsp_server.retrieval.searching import Search
from lsp_server.workspace.snapshot import Snapshot, kind_of
from lsp_server.workspace.wording import counted

_MOST_GAPS_NAMED = 10
_OPTIONS = TypeAdapter(Options)


def validate(repository: Repository, spec: RetrieveSpec) -> None:
    if spec.mode == "vector":
        require_extra()


def execute(execution: Execution, spec: RetrieveSpec) -> ResultEnvelope:
    repository, recorder, snapshot = execution.repository, execution.recorder, execution.snapshot
    stored = recorder.recorded(
        "options", lambda: _OPTIONS.dump_python(repository.checker.resident_inputs().options, mode="json")
    )
    # A match on a forbidden file would tell what it holds, even with its text withheld.
    is_withheld = cache(lambda path: is_forbidden(path, execution.guards.masking.settings))

    def is_allowed(unit: Unit) -> bool:
        return not is_withheld(unit.path)

    with repository.index.of(snapshot, execution.reporter, _OPTIONS.validate_python(stored)) as index:
        model = repository.workspace.settings.embedding_model
        search = Search(index, spec, model, execution.reporter, recorder.recorded, is_allowed)
        ranking = search.ranking()
        graph, gaps = index.graph, _gaps(snapshot, index)
    chosen = best(ranking.scores, spec.k, is_allowed)
    results = Results(graph, snapshot, execution.parent, spec, search.seeds, ranking)
    notes = [
        f"{name!r} names {len(units):,} symbols, and each is a seed."
        for name, units in search.meanings.items()
        if len(units) > 1
    ]
    notes += [f"{seed.path} is a forbidden path." for seed in search.seeds if not is_allowed(seed)][:1]
    if spec.mode == "graph_guided" and spec.query.strip():
        notes.append("`query` is read only by the modes `vector` and `hybrid`.")
    notes += search.notes
    summary = f"{counted(len(chosen), 'result')} by {spec.mode} retrieval."
    is_cut = len(chosen) == spec.k < len(ranking.scores)
    files = sum(kind_of(path) == "python" for path in (*snapshot.files, *snapshot.passed_over))
    claims = [results.claim(unit, score) for unit, score in chosen.items()]
    metrics: dict[str, Any] = {"retrieval_mode": spec.mode, "symbols": len(graph.symbols)}
    metrics |= search.metrics
    metrics |= (
        {"weights": {"graph": GRAPH_WEIGHT, "vector": VECTOR_WEIGHT}} if "vector" in ranking.parts else {}
    )
    return ResultEnvelope(
        request_id=execution.request_id,
        summary=" ".join([summary, *notes]),
        claims=claims,
        evidences=[results.evidence(unit, claim) for unit, claim in zip(chosen, claims, strict=True)],
        conclusion=Conclusion(
            reasoning_summary=results.method,
            coverage=1 - len(gaps) / files if files else 1,
            recommendation="Raise `k` for more." if is_cut else "",
            unknowns=[*notes, *_few(gaps)],
        ),
        metrics=metrics,
        legacy_result={"results": [results.row(unit) for unit in chosen]},
    )


def _gaps(snapshot: Snapshot, index: Index) -> list[str]:
    causes = {**snapshot.passed_over, **index.gaps}
    return [f"{path}: {causes[path]}" for path in sorted(causes) if kind_of(path) == "python"]


def _few(gaps: list[str]) -> list[str]:
    more = len(gaps) - _MOST_GAPS_NAMED
    return gaps if more <= 0 else [*gaps[:_MOST_GAPS_NAMED], f"{more:,} more files were not read in full."]
