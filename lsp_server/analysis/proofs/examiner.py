"""Finds the sinks that another claimant's finding is about, and tries to prove them safe."""

import re
from collections.abc import Iterator, Sequence

from lsp_server.analysis import ir
from lsp_server.analysis.facts import Examination, Finding, Span, Subject
from lsp_server.analysis.flow.placement import escaping_fits, fixes_host, quoting_fits
from lsp_server.analysis.ir import Op
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Lib, Unit
from lsp_server.analysis.proofs.domain import (
    HTML_ESCAPED,
    NUMBER,
    SHELL_QUOTED,
    TRUSTED,
    Contents,
    Known,
    Symbol,
    Unsafe,
    any_key,
    any_value,
    as_clean,
)
from lsp_server.analysis.proofs.prover import Prover
from lsp_server.analysis.proofs.run import Run
from lsp_server.analysis.proofs.tampering import Tampering
from lsp_server.analysis.rules.library import UNRESOLVED, Behaviour, Kind
from lsp_server.analysis.rules.loading import choices
from lsp_server.analysis.texts import Texts
from lsp_server.workspace.snapshot import Snapshot, kind_of

_CALLS = (Op.CALL, Op.METHOD)
_RUNS_ITS_ARGUMENTS = re.compile(
    r"\b(ssh|su|sudo|env|eval|exec|xargs|find|watch|awk|sed|nohup|timeout|nice|source)\b|[;&|\n<>(]"
)
_ASSUMPTIONS = (
    "no code outside the workspace replaces the functions or the constants that the value is made from",
    "the literals themselves are harmless",
)


class Examiner:
    def __init__(self, program: Program, snapshot: Snapshot, texts: Texts) -> None:
        self.snapshot = snapshot
        self._program = program
        self._texts = texts
        self._tampering = Tampering(program, snapshot)

    def examine(self, claim_type: str, span: Span, findings: Sequence[Finding]) -> Examination:
        ours = [one for one in findings if one.type == claim_type and _overlap(one.span, span)]
        kind, module = self._program.library.kinds.get(claim_type), self._program.modules.get(span.file_path)
        if kind is None or not kind.template.sink or module is None or kind_of(span.file_path) != "python":
            return Examination(
                self._subjects([one.span for one in ours]), obstacle="only a fact about input can refute"
            )
        prover = Prover(self._program, self.snapshot, self._tampering, kind)
        spans: list[Span] = []
        obstacles: list[str] = []
        reached: list[bool] = []
        for unit, body, near in self._code_at(span, module):
            found = _Place(self._program, unit, body, kind, span, near)
            spans += [self._program.span(unit, index) for index in found.sinks]
            if found.sinks or found.built:
                run = prover.run(unit)
                obstacles += [run.reason] if isinstance(run, Unsafe) else found.obstacles(run)
                reached += [
                    isinstance(run, Unsafe) or index in run.seen for index in (*found.sinks, *found.built)
                ]
            elif any(
                body.instructions[index].op in _CALLS and _within(self._program.span(unit, index), span)
                for index in near
            ):
                obstacles.append("the place holds a call that is not understood")
        if not ours:
            lines = range(span.start_line, span.end_line + 1)
            ours = [
                one
                for one in findings
                if one.type == claim_type
                and any(
                    step.span.file_path == span.file_path and step.span.start_line in lines
                    for path in one.paths
                    for step in path
                )
            ]
        sinks = self._subjects([*spans, *[one.span for one in ours]])
        if any(one.refutation is None for one in ours):
            obstacles.append("input reaches it")
        if obstacles or not reached:
            return Examination(
                sinks, obstacle=obstacles[0] if obstacles else "no sink of this type is known there"
            )
        proof = "on every path the value is built from literals, numbers, and allow-listed or fittingly sanitized parts"
        return Examination(sinks, proof if any(reached) else "no path leads to this code", _ASSUMPTIONS)

    def _code_at(self, span: Span, module: ir.Module) -> Iterator[tuple[Unit, ir.Function, list[int]]]:
        for key, places in module.places.items():
            unit = Unit(span.file_path, key)
            lines = zip(places[::4], places[2::4], strict=True)
            near = [
                n
                for n, (first, last) in enumerate(lines)
                if first <= span.end_line and span.start_line <= last
            ]
            if near := [index for index in near if _overlap(self._program.span(unit, index), span)]:
                yield unit, module.functions[key], near

    def _subjects(self, spans: list[Span]) -> tuple[Subject, ...]:
        return tuple(self._texts.subject(span) for span in sorted(set(spans)))


class _Place:
    """The part of one function that a finding points at."""

    def __init__(
        self, program: Program, unit: Unit, body: ir.Function, kind: Kind, span: Span, near: list[int]
    ) -> None:
        self._program = program
        self._code = code = body.instructions
        self._kind = kind
        self._meanings = references(program, unit, body)
        inside = [index for index in near if _within(program.span(unit, index), span)]
        self.sinks = [index for index in near if self._sink_at(index)]
        self._others = [index for index in inside if code[index].op in _CALLS and index not in self.sinks]
        is_whole_call = any(index in inside for index in self.sinks)
        self.built = [] if is_whole_call else [index for index in near if _builds_text(code[index])]
        self.built = [
            index
            for index in self.built
            if index in inside or not self.sinks or _within(span, program.span(unit, index))
        ]
        self._made = self._made_from(self.built)
        self._users = [
            n for n, one in enumerate(code) if n not in self._made and not self._made.isdisjoint(one.args)
        ]
        self.sinks += [index for index in self._users if index not in self.sinks and self._sink_at(index)]

    def obstacles(self, run: Run) -> Iterator[str]:
        for index in self.sinks:
            if index in run.seen:
                yield from self._sink_obstacles(run, index)
        for index in sorted(self._made):
            if index in run.seen or index in run.values:
                yield from self._value_obstacles(
                    run.values.get(index) or Unsafe("a variable may have no value")
                )
        for index in self._users:
            one = self._code[index]
            if (
                index in run.seen
                and index not in self.sinks
                and one.op not in (Op.BIND, Op.BRANCH, Op.COMPARE)
            ):
                if one.op not in _CALLS or self._library_name(index) not in ("print", "len"):
                    yield "the string leaves the function, and what becomes of it is not followed"
        for index in self._others:
            if index in run.seen and any(isinstance(one, Unsafe) for one in run.seen[index][1:]):
                if isinstance(run.values.get(index), Unsafe):
                    yield "the place holds another call that is given an unknown value"

    def _sink_obstacles(self, run: Run, index: int) -> Iterator[str]:
        call, behaviour = self._code[index], self._sink_at(index)
        assert behaviour is not None
        template, bit = self._kind
        given = dict(
            zip((label or n for n, label in enumerate(call.labels)), run.seen[index][1:], strict=False)
        )
        wanted = {one for sink, mask in behaviour.sinks if mask == bit for one in choices(sink.argument)}
        last = behaviour.name.rpartition(".")[2]
        # Only a database is known to take its other arguments as data. A namesake in the workspace may not.
        takes_data = template.id in (
            "sql_injection",
            "xpath_injection",
            "template_injection",
            "xss",
            "ssrf",
            "open_redirect",
            "xxe",
        )
        has_namesake = behaviour.guessed and self._program.listings.get(("method", last))
        values = [
            value
            for key, value in given.items()
            if key in wanted or has_namesake or not takes_data or "*" in wanted
        ]
        values += [run.seen[index][0]] if "self" in wanted else []
        if {"*", "**"} & set(call.labels) or not (wanted & {*given, "self", "*"}):
            yield "the argument that matters is not written out"
        if template.id in ("xxe", "unsafe_deserialization") and not re.search(
            r"[sS]tring|loads?$|XML|decode|_all$", last
        ):
            yield "it reads a file, whose content is not known"
        if (
            template.id == "unsafe_deserialization"
            and last == "load"
            and not behaviour.name.startswith("yaml.")
        ):
            yield "it reads a file, whose content is not known"
        for value in values:
            is_option = (
                isinstance(value, Symbol)
                and isinstance(value.atom, Lib)
                and value.atom.name.rpartition(".")[2][:1].isupper()
            )
            if not (is_option and not any(given.get(one) is value for one in wanted)):
                yield from self._value_obstacles(value)

    def _value_obstacles(self, value: Known) -> Iterator[str]:
        template = self._kind.template
        if isinstance(value, Contents):
            parts = [one for one in (any_value(value), any_key(value)) if one is not None]
            for part in parts:
                clean = as_clean(part)
                # In a list no shell reads the quotes, and any word may be a program or its script.
                if isinstance(clean, Unsafe) or not any(SHELL_QUOTED in one for one in clean.patterns):
                    yield from self._value_obstacles(part)
                else:
                    yield "quoting for a shell does not fit a list of arguments"
            return
        clean = as_clean(value)
        if isinstance(clean, Unsafe):
            yield clean.reason
            return
        reads_variables = {"code_injection": "(", "command_injection": "$`%"}.get(template.id, "")
        if not clean.characters.isdisjoint(reads_variables):
            yield "the text itself can read variables, which may hold input"
        for pattern in sorted(clean.patterns):
            if NUMBER in clean.characters and not _fixes_meaning(
                template.id, template.placement, pattern, clean.characters
            ):
                yield "input can still choose a host, a name or a program"
            for marker in re.finditer(f"[{SHELL_QUOTED}{HTML_ESCAPED}]", pattern):
                before = pattern[: marker.start()]
                if TRUSTED in before or not _fits(marker[0], before, template.names):
                    yield "the sanitizer does not fit the place where its result is put"

    def _sink_at(self, index: int) -> Behaviour | None:
        if self._code[index].op not in _CALLS:
            return None
        behaviour = self._program.library.behaviour(self._library_name(index))
        return behaviour if behaviour and any(bit == self._kind.bit for _, bit in behaviour.sinks) else None

    def _library_name(self, index: int) -> str:
        call = self._code[index]
        meaning = self._meanings.get(index if call.op is Op.METHOD else call.args[0], ())
        if len(meaning) == 1 and isinstance(meaning[0], Lib):
            return meaning[0].name
        return f"{UNRESOLVED}.{call.name}" if not meaning else ""

    def _made_from(self, built: list[int]) -> set[int]:
        made = set(built)
        while more := {
            index
            for index, one in enumerate(self._code)
            if index not in made
            and not made.isdisjoint(one.args)
            and (one.op is Op.PHI or _builds_text(one) or (one.op is Op.METHOD and one.args[0] in made))
        }:
            made |= more
        return made


def _builds_text(instruction: ir.Instruction) -> bool:
    if instruction.op is Op.METHOD:
        return instruction.name in ("format", "replace", "join")
    return instruction.op is Op.CONCAT or (instruction.op is Op.BINARY and instruction.name[0] in "+%")


def _fixes_meaning(claim_type: str, placement: str | None, pattern: str, characters: frozenset[str]) -> bool:
    start = re.split(f"[{NUMBER}{TRUSTED}]", pattern)[0]
    if placement == "url":
        return fixes_host(start)
    has_letters = any(one.isalpha() and one not in pattern for one in characters)
    if placement == "shell" and has_letters:
        return _fits(SHELL_QUOTED, start, [])
    return not (has_letters and claim_type in ("code_injection", "unsafe_deserialization"))


def _fits(marker: str, before: str, runners: list[str]) -> bool:
    if marker == HTML_ESCAPED:
        return (
            escaping_fits(before)
            and "<style" not in before.lower()
            and not re.search(r"(style|srcdoc)\s*=[^>]*$", before)
        )
    words = before.split()
    is_argument = len(words) > 1 or (bool(words) and before.endswith(" "))
    runs_it = _RUNS_ITS_ARGUMENTS.search(before) or any(
        word.rpartition("/")[2] in runners and word[0] != "-" for word in words
    )
    return (
        is_argument
        and "=" not in words[0]
        and not runs_it
        and quoting_fits(before)
        and not before.endswith("\\")
    )


def _overlap(one: Span, other: Span) -> bool:
    return one.file_path == other.file_path and one[1:3] < other[3:] and other[1:3] < one[3:]


def _within(inner: Span, outer: Span) -> bool:
    return outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]
