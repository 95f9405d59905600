"""Puts what the solver found into words, and at its places in the text."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from msgspec.structs import replace

from lsp_server.contracts.grades import Basis
from lsp_server.contracts.spans import BUILDS_STRING, PathStep, Span
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.patterns import public_name, quoted, shortened, written_name
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.results import Hit
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import READ
from lsp_server.engine.taint.grading import grade, is_local
from lsp_server.engine.taint.library.pages import UNESCAPED_PAGE
from lsp_server.engine.taint.search.doubts import into_plain_text, with_late_doubts
from lsp_server.engine.taint.search.overlap import without_guessed_writes, without_lesser
from lsp_server.engine.taint.search.paths import SHARED, Path
from lsp_server.engine.taint.search.stored_values import StoredValues
from lsp_server.engine.taint.search.trusted_sources import declaration_for, source_text


class FindingBuilder:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program = program
        self._texts = texts
        self._stored_values = StoredValues(program)
        self._written: dict[Hashable, Finding] = {}

    def of_paths(
        self, paths: Iterable[Path], renderers: Mapping[str, set[Unit]]
    ) -> list[tuple[Finding, list[Path]]]:
        """One finding for each type and sink, with the best path from each source, best first."""
        by_sink: dict[tuple[int, Span], list[Path]] = defaultdict(list)
        self._stored_values.forget()
        for path in self._one_for_each_record(without_lesser(self._program.library, list(paths))):
            depth = self._program.library.by_bit[path.hit.bit].context.depth
            if depth is None or path.calls <= depth:
                if grade(self._program, path).basis is not Basis.HEURISTIC:
                    path = with_late_doubts(self._program, self._stored_values, path)
                    path = into_plain_text(self._program, self._texts, renderers, path)
                if self._counts(path):
                    by_sink[path.hit.bit, self._program.span(path.hit.unit, path.hit.index)].append(path)
        earlier, self._written = self._written, {}
        findings = []
        for (_, span), reaching in by_sink.items():
            found = without_guessed_writes(reaching)
            untrusted = [path for path in found if not path.status.marks & Mark.TRUSTED]
            group = sorted(untrusted or found, key=self._order)
            best = list({path.source: path for path in reversed(group)}.values())
            best.sort(key=group.index)
            files = {span.file_path, *(step.unit.path for path in best for step in path.steps)}
            key = (tuple(best), frozenset(self._texts.digest(file) for file in files))
            self._written[key] = earlier.get(key) or self._of_sink(span, best)
            findings.append((self._written[key], best))
        return findings

    def _counts(self, path: Path) -> bool:
        if not self._program.library.by_bit[path.hit.bit].needs_direct_input:
            return True
        graded = grade(self._program, path)
        return graded.basis is not Basis.HEURISTIC and Assumption.SHARED_STATE not in graded.assumptions

    def _order(self, path: Path) -> tuple[object, ...]:
        basis, severity, _, _ = grade(self._program, path)
        is_unwritten = path.source.trust == "stored"  # A path that shows the write says more.
        return (
            -basis.rank,
            -severity.rank,
            is_unwritten,
            len(path.steps),
            path.source.unit,
            path.source.index,
            path.steps,
        )

    def _one_for_each_record(self, paths: list[Path]) -> list[Path]:
        """A page that escapes nothing has one fault for each stored record, however often it shows it."""
        kept: list[Path] = []
        shown: dict[Hashable, list[tuple[Span, Path]]] = defaultdict(list)
        for path in paths:
            if path.hit.name == UNESCAPED_PAGE and path.source.trust == "stored":
                shown[path.hit.unit.path, path.source].append(
                    (self._program.span(path.hit.unit, path.hit.index), path)
                )
            else:
                kept.append(path)
        others: dict[Span, str] = {}
        folded: set[Span] = set()
        for places in shown.values():
            first, path = min(places, key=lambda place: place[0])
            lines = sorted({span.start_line for span, _ in places} - {first.start_line})
            more = f", as on line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else ""
            others[first] = others.get(first) or more
            folded.update(span for span, _ in places)
            kept.append(path)
        return [
            path._replace(hit=replace(path.hit, message=others[span])) if span in others else path
            for path in kept
            if (span := self._program.span(path.hit.unit, path.hit.index)) in others
            or not (span in folded and any(step.doubt == SHARED for step in path.steps))
        ]

    def _of_sink(self, span: Span, paths: list[Path]) -> Finding:
        best = paths[0]
        template = self._program.library.by_bit[best.hit.bit]
        subject = self._texts.subject(span)
        source = shortened(source_text(self._program, self._texts, best.steps[0]))
        sink, graded = self._sink_name(best.hit), grade(self._program, best)
        trusted = declaration_for(self._program, self._texts, best.steps[0])
        doubts = [
            f"{self._place(step.unit, step.index)}: assumed that {step.doubt}"
            for step in best.steps
            if step.doubt
        ]
        if best.hit.doubt:
            doubts.append(f"{span.file_path}:{span.start_line}: assumed that {best.hit.doubt}")
        is_blocked = best.status.blocked & best.hit.bit
        return Finding(
            template.id,
            template.cwe,
            graded.severity,
            graded.basis,
            span,
            subject.symbol,
            subject.sink_text,
            subject.ordinal,
            f"{source} reaches {sink}{best.hit.message}{graded.lowered_because}",
            sink=public_name(best.hit.name),
            paths=tuple(self._steps(path, span, sink) for path in paths),
            assumptions=(
                f"an attacker controls {source} at {self._place(best.steps[0].unit, best.steps[0].index)}",
                *["the branches on the path can all be taken in one run"] * self._has_branches(best),
            ),
            broken_if=(f"code outside the workspace validates {source} first", *template.broken_if),
            unknowns=(
                *dict.fromkeys(doubts),
                *(
                    [f"whether an attacker can set {source}, which is local"]
                    if is_local(self._program, best)
                    else []
                ),
            ),
            counterevidence=tuple(
                f"{self._place(step.unit, step.index)}: {self._quote(step.unit, step.index)} is {step.note}"
                for step in best.steps
                if step.against and is_blocked
            ),
            trusted_because=trusted.why if trusted and best.status.marks & Mark.TRUSTED else None,
            assumed=tuple(sorted(graded.assumptions)),
        )

    def _has_branches(self, path: Path) -> bool:
        """Whether any test comes before one of its steps. Nobody doubts that straight code can run."""
        places = [*((step.unit, step.index) for step in path.steps), (path.hit.unit, path.hit.index)]
        return any(
            instruction.op is Op.BRANCH
            for unit, index in places
            for instruction in self._program.modules[unit.path].functions[unit.name].instructions[:index]
        )

    def _steps(self, path: Path, sink: Span, name: str) -> tuple[PathStep, ...]:
        """One step for each line, besides the source and the sink."""
        steps: list[PathStep] = []
        for step in path.steps:
            span = self._program.span(step.unit, step.index)
            is_new_line = not steps or steps[-1].span[:2] != span[:2]
            if (not steps or (span != sink and (step.doubt or (is_new_line and span[:2] != sink[:2])))) and (
                not step.against or path.status.blocked & path.hit.bit
            ):
                steps.append(PathStep(span, step.note, step.note == READ or step.doubt == SHARED))
            if step.note == BUILDS_STRING and steps and steps[-1].span[:2] == span[:2]:
                steps[-1] = dataclasses.replace(steps[-1], builds_string=True)
        return (*steps, PathStep(sink, f"reaches {name}"))

    def _sink_name(self, hit: Hit) -> str:
        instruction = self._program.modules[hit.unit.path].functions[hit.unit.name].instructions[hit.index]
        if instruction.op is Op.RETURN:
            return "the HTML response"
        if instruction.op is Op.EMIT:
            return "the page unescaped"
        return written_name(self._program, self._texts, hit.unit, hit.index)

    def _quote(self, unit: Unit, index: int) -> str:
        return quoted(self._program, self._texts, unit, index)

    def _place(self, unit: Unit, index: int) -> str:
        return f"{unit.path}:{self._program.span(unit, index).start_line}"
