"""The sinks that a finding in one function is about, and what stands in the way of calling them safe."""

import re
from collections.abc import Iterator
from functools import partial

from lsp_server.analysis import ir
from lsp_server.analysis.facts import Span
from lsp_server.analysis.flow.placement import escaping_fits, fixes_host, quoting_fits
from lsp_server.analysis.ir import Op
from lsp_server.analysis.program.program import Program, function, listed, places_of, span_in
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Func, Lib, Unit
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
from lsp_server.analysis.proofs.run import Run
from lsp_server.analysis.rules.library import UNRESOLVED, Behaviour, Kind
from lsp_server.analysis.rules.loading import choices

CALLS = (Op.CALL, Op.METHOD)
_RUN_BY_CONTENT = ("unpack_archive", "extractall", "extract", "run_path", "execfile")
_ROUTING_OPTIONS = ("proxy", "proxies", "base_url")
_SCRIPT_OPTION = re.compile(r"\s(-[a-z]?[cer]|--(command|eval|exec\w*))[\s=]*$")
_DYNAMIC_SQL = re.compile(
    r"\b(exec(ute)?\s*(immediate\b|[(?%:$])|sp_executesql|prepare\s+\w+\s+from|dblink|query_to_xml)", re.I
)
_FIELD = re.compile(r"\{[\w.\[\]]*(![rsa])?\}|%(\(\w+\))?s")
_RUNS_ITS_ARGUMENTS = re.compile(
    r"\b(ssh|su|sudo|env|eval|exec|xargs|find|watch|awk|sed|nohup|timeout|nice|source)\b|[;&|\n<>(]"
)


class Place:
    """The part of one function that a finding points at."""

    def __init__(
        self, program: Program, unit: Unit, body: ir.Function, kind: Kind, span: Span, near: list[int]
    ) -> None:
        self._program = program
        self._code = code = body.instructions
        self._kind = kind
        self._parsers: set[int] = set()
        self._meanings = references(program, unit, body)
        span_of = partial(span_in, places_of(program, unit.path), unit)
        inside = self.inside = [index for index in near if within(span_of(index), span)]
        self.sinks = [index for index in near if self._sink_at(index)]
        self._others = [index for index in inside if code[index].op in CALLS and index not in self.sinks]
        is_whole_call = any(index in inside for index in self.sinks)
        self.built = [] if is_whole_call else [index for index in near if _builds_text(code[index])]
        self.built = [
            index for index in self.built if index in inside or not self.sinks or within(span, span_of(index))
        ]
        if not self.sinks and not self.built:
            # A finding on a literal query, or on a parser, is about the sinks that it is given to.
            self.built = [
                index for index in inside if code[index].op is Op.CONSTANT and span_of(index) == span
            ]
            self._parsers = {index for index in near if self._makes_parser(index)}
        self._made = _made_from(code, self.built) | self._parsers
        self._users = [
            n for n, one in enumerate(code) if n not in self._made and not self._made.isdisjoint(one.args)
        ]
        # A helper may give the text back with more in it.
        helped = _made_from(code, [n for n in self._users if code[n].op in CALLS and not self._sink_at(n)])
        later = [n for n, one in enumerate(code) if not helped.isdisjoint(one.args)]
        self.sinks += [
            n for n in dict.fromkeys(self._users + later) if n not in self.sinks and self._sink_at(n)
        ]

    def obstacles(self, run: Run) -> Iterator[str]:
        for index in self.sinks:
            if index in run.seen:
                yield from self._sink_obstacles(run, index)
        for index in sorted(self._made - self._parsers):
            if index in run.seen or index in run.values:
                yield from self._value_obstacles(
                    run.values.get(index) or Unsafe("a variable may have no value")
                )
        for index in self._users:
            one = self._code[index]
            is_variable = one.op is Op.BIND and run.body.kind in ("module", "class")
            if is_variable and not run.prover.is_only_given_to_sinks(run.unit, one.name):
                yield f"other code can read `{one.name}`, and what becomes of it is not followed"
            if (
                index in run.seen
                and index not in self.sinks
                and one.op not in (Op.BIND, Op.BRANCH, Op.COMPARE)
            ) and not self._is_harmless_use(run, index):
                yield "the value leaves the function, and what becomes of it is not followed"
        for index in self._others:
            if (
                index in run.seen
                and any(isinstance(one, Unsafe) for one in run.seen[index][1:])
                and isinstance(run.values.get(index), Unsafe)
            ):
                yield "the place holds another call that is given an unknown value"

    def _is_harmless_use(self, run: Run, index: int) -> bool:
        """Besides being given to a sink here, a finished query may be shown or logged."""
        call = self._code[index]
        if call.op not in CALLS or not self.sinks:
            return False
        if self._parsers:
            return self._library_name(index).endswith(".setFeature") and call.args[0] in self._parsers
        meaning = self._meanings.get(index if call.op is Op.METHOD else call.args[0], ())
        if len(meaning) == 1 and isinstance(meaning[0], Func):
            return self._only_formats(meaning[0].unit)
        return self._library_name(index).rpartition(".")[2] in (
            "print",
            "len",
            "debug",
            "info",
            "warning",
            "error",
        )

    def _only_formats(self, unit: Unit) -> bool:
        """Whether the function gives its parameters to no call, and stores them nowhere."""
        code = body.instructions if (body := function(self._program, unit)) else []
        held = _made_from(code, [index for index, one in enumerate(code) if one.op is Op.PARAMETER])
        kept = (
            Op.CALL,
            Op.METHOD,
            Op.STORE_ATTRIBUTE,
            Op.STORE_ITEM,
            Op.STORE_GLOBAL,
            Op.STORE_CELL,
            Op.BUILD,
        )
        return not any(
            one.op in kept and index not in held and not held.isdisjoint(one.args)
            for index, one in enumerate(code)
        )

    def _makes_parser(self, index: int) -> bool:
        behaviour = (
            self._program.library.behaviour(self._library_name(index))
            if self._code[index].op in CALLS
            else None
        )
        return bool(behaviour and behaviour.call and behaviour.call.keeps) and self._kind.template.id == "xxe"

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
        takes_data &= not any(_runs_its_parameters(given[key]) for key in wanted & given.keys())
        has_namesake = behaviour.guessed and listed(self._program, "method", last)
        values = [
            value
            for key, value in given.items()
            if key in wanted or key in _ROUTING_OPTIONS or has_namesake or not takes_data or "*" in wanted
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
        if last in _RUN_BY_CONTENT:
            yield "it reads a file, whose content is not known"
        if template.placement == "shell" and ("stdin" in given or ("popen" in last and 1 in given)):
            yield "what the program is given to read is not known"
        parsers = [
            value
            for value, source in zip(run.seen[index], call.args, strict=True)
            if self._makes_parser(source)
        ]
        for value in [one for one in values if not any(one is parser for parser in parsers)]:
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
                is_piped_on = marker[0] == SHELL_QUOTED and _has_runner(
                    pattern[marker.end() :], template.names
                )
                if TRUSTED in before or is_piped_on or not _fits(marker[0], before, template.names):
                    yield "the sanitizer does not fit the place where its result is put"
            for field in _FIELD.finditer(pattern) if template.placement == "html" else ():
                if not _fits(HTML_ESCAPED, pattern[: field.start()], []):
                    yield "the markup has a field where escaping does not protect"

    def _sink_at(self, index: int) -> Behaviour | None:
        if self._code[index].op not in CALLS:
            return None
        behaviour = self._program.library.behaviour(self._library_name(index))
        return behaviour if behaviour and any(bit == self._kind.bit for _, bit in behaviour.sinks) else None

    def _library_name(self, index: int) -> str:
        call = self._code[index]
        meaning = self._meanings.get(index if call.op is Op.METHOD else call.args[0], ())
        if len(meaning) == 1 and isinstance(meaning[0], Lib):
            return meaning[0].name
        return f"{UNRESOLVED}.{call.name}" if not meaning else ""


def _runs_its_parameters(query: Known) -> bool:
    text = as_clean(query)
    return not isinstance(text, Unsafe) and any(map(_DYNAMIC_SQL.search, text.patterns))


def _made_from(code: list[ir.Instruction], built: list[int]) -> set[int]:
    made = set(built)
    while more := {
        index
        for index, one in enumerate(code)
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
            and not re.search(r"(style|srcdoc|http-equiv)\s*=[^>]*$", before, re.I)
        )
    words = before.split()
    is_argument = len(words) > 1 or (bool(words) and before.endswith(" "))
    runs_it = (
        _RUNS_ITS_ARGUMENTS.search(before) or _has_runner(before, runners) or _SCRIPT_OPTION.search(before)
    )
    return (
        is_argument
        and "=" not in words[0]
        and not runs_it
        and quoting_fits(before)
        and not before.endswith("\\")
    )


def _has_runner(text: str, runners: list[str]) -> bool:
    """Whether the text names a program that runs what it is given, in any version."""
    programs = (
        word.rpartition("/")[2].removesuffix(".exe").rstrip("0123456789.")
        for word in re.split(r"[\s|;&]", text)
    )
    return TRUSTED in text or any(
        one in (*runners, "eval", "xargs", "ssh") and one[0] != "-" for one in programs
    )


def overlap(one: Span, other: Span) -> bool:
    return one.file_path == other.file_path and one[1:3] < other[3:] and other[1:3] < one[3:]


def within(inner: Span, outer: Span) -> bool:
    return outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]
