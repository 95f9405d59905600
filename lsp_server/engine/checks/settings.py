"""Settings and options that have a harmful value in production, by the rows of `policy/settings.toml`."""

from collections import defaultdict
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from lsp_server.contracts.grades import Severity
from lsp_server.engine.checks.branches import Branches, is_development_name
from lsp_server.engine.checks.entries import Entry, entries_of, holder_names, place_of_argument
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.checks.setting_tests import Match, matched, usual_name
from lsp_server.engine.checks.values import (
    FALLBACK,
    Items,
    Value,
    argument,
    code_in,
    items,
    keywords,
    value_named,
    value_of,
)
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.setting_rows import Setting, SettingTest, shipped_settings
from lsp_server.engine.patterns import LITERALS, Pattern
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.assignments import class_around
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.imports import body_of, resolve_module
from lsp_server.engine.resolve.program import Program, functions_of, imports_of, star_imports
from lsp_server.engine.resolve.routes.mentions import with_aliases, written_callee, written_name
from lsp_server.engine.resolve.symbols import Class, Lib, Namespace, Unit, Variable

_TESTING = "TESTING"
"""Flask's switch, which marks the settings beside it as those of tests."""


class Fault(NamedTuple):
    pattern: Pattern
    name: str = ""
    """Of a variable that a derived module or class can override."""
    unless_set: tuple[str, ...] = ()


class Assignment(NamedTuple):
    """Production gives this setting a value."""

    name: str
    overridden: tuple[Unit, ...]


class _Rows(NamedTuple):
    by_name: dict[str, list[Setting]]
    by_call: dict[str, list[Setting]]
    """A method of any receiver is under `*.` and its name."""
    names: frozenset[str]
    """Of all the settings that rows ask about."""
    callees: frozenset[str]
    """The last parts of the names in `by_call`."""


def concerns(program: Program, unit: Unit, words: Set[str]) -> bool:
    named = _rows(program.library).names
    return (
        not named.isdisjoint(words)
        or any(word.lower() in named for word in words if "-" in word)
        or not _callees_in(program, unit.path).isdisjoint(words)
        or (
            "__init__" in words
            and not _rows(program.library).by_call.keys().isdisjoint(_own_bases(program, unit))
        )
    )


def settings(program: Program, unit: Unit) -> list[Fault | Assignment]:
    code, rows = code_in(program, unit), _rows(program.library)
    entries = entries_of(code, rows.names)
    # A name such as "origins" is asked about only beside a setting, and any table may have it.
    has_setting = any(entry.name in rows.by_name or entry.name.isupper() for entry in entries)
    reader = _Reader(code, rows, entries if has_setting else [])
    return [*reader.of_names(), *reader.of_calls(_callees_in(program, unit.path))]


def report(reporting: Reporting, found: list[Fault | Assignment]) -> list[Finding]:
    assignments = [one for one in found if isinstance(one, Assignment)]
    given = {one.name for one in assignments}
    overridden = {(unit, one.name) for one in assignments for unit in one.overridden}
    return reporting.of_patterns(
        [
            one.pattern
            for one in found
            if isinstance(one, Fault)
            and (one.pattern.unit, one.name) not in overridden
            and given.isdisjoint(one.unless_set)
        ]
    )


class _Reader:
    def __init__(self, code: Code, rows: _Rows, entries: list[Entry]) -> None:
        self._code, self._program, self._rows = code, code.program, rows
        self._branches = Branches(code)
        self._tests = [one for one in entries if one.name == _TESTING and self._is_true(one.value)]
        self._entries = [one for one in entries if not self._is_for_development(one.at, one.holder)]

    def of_names(self) -> Iterator[Fault | Assignment]:
        for entry in self._entries:
            is_variable = entry.holder is None
            yield Assignment(entry.name, _bases(self._code) if is_variable else ())
            for row in self._rows.by_name.get(entry.name, ()):
                match = matched(row, value_of(self._code, entry.value), self._setting)
                if match and self._applies(row, entry.holder) and not self._is_replaced(entry):
                    doubt = f"`{entry.name}` is the setting that its name suggests"
                    for pattern in self._pattern(row, match, entry.at, "", entry.name, doubt):
                        yield Fault(pattern, entry.name * is_variable, tuple(spelled_out(row.unless_set)))

    def of_calls(self, spellings: frozenset[str]) -> Iterator[Fault]:
        instructions = self._code.instructions
        for index, one in enumerate(instructions):
            if one.op not in CALLS:
                continue
            last = written_callee(instructions, one)
            if last in spellings or last == "__init__":
                for name in self._called(index):
                    yield from self._of_call(index, name, skipped=0)
            if one.labels[:1] == ("",) and written_name(instructions[one.args[1]]) in spellings:
                given = self._code.meaning(one.args[1])
                if isinstance(given, Lib) and not given.instance and last not in ("isinstance", "issubclass"):
                    yield from self._of_call(index, given.name, skipped=1)

    def _called(self, index: int) -> list[str]:
        code, one = self._code, self._code.instructions[index]
        if one.name == "__init__":
            return _own_bases(self._program, code.unit)
        called = code.called(index)
        if isinstance(called, Class) and not classes.method(self._program, called.unit, "__init__"):
            return classes.library_bases(self._program, called.unit)
        return [code.library_name(index), f"*.{one.name}"]

    def _of_call(self, index: int, name: str, skipped: int) -> Iterator[Fault]:
        rows = self._rows.by_call.get(name, ())
        if not rows or self._is_for_development(index, index):
            return
        given = keywords(Value(self._code, index))
        for row in rows:
            matches = (self._match(row, index, options, skipped) for options in _variants(row, given))
            if (match := next(filter(None, matches), None)) and self._applies(row, index):
                own = None if row.absent else self._argument(row, index, skipped)
                at = index if own is None else place_of_argument(self._code, index, own)
                is_guess = name.startswith("*.")
                doubt = "the receiver is what the method's name suggests" * is_guess
                called = next(iter(spelled_out(row.name)), name.rpartition(".")[2])
                for pattern in self._pattern(row, match, at, "" if is_guess else name, called, doubt):
                    yield Fault(pattern, unless_set=tuple(spelled_out(row.unless_set)))

    def _match(self, row: Setting, call: int, options: Items, skipped: int) -> Match | None:
        def look_up(test: SettingTest) -> Value | None:
            named = next(
                (options.known[name] for name in spelled_out(test.name) if name in options.known), None
            )
            given = self._argument(test, call, skipped)
            return named or (None if given is None else value_of(self._code, given))

        return matched(row, look_up(row), look_up, is_open=options.is_open)

    def _argument(self, test: SettingTest, call: int, skipped: int) -> int | None:
        position = None if test.position is None or skipped else test.position
        return argument(self._code.instructions[call], position, *spelled_out(test.name))

    def _setting(self, test: SettingTest) -> Value | None:
        """Its last value here, or else the one that the module or class inherits."""
        code, program, wanted = self._code, self._program, spelled_out(test.name)
        if own := [entry for entry in self._entries if entry.name in wanted]:
            return value_of(code, own[-1].value)
        for name in wanted:
            inherited: names.Meaning = ()
            if code.body.kind == "class":
                inherited = classes.attribute(program, Class(code.unit), name)
            elif code.body.kind == "module":
                inherited = names.defined(program, code.unit, name)
            for atom in inherited:
                if (
                    isinstance(atom, Variable)
                    and atom.owner != code.unit
                    and (found := value_named(program, atom))
                ):
                    return found.operand(found.at)
        return None

    def _pattern(
        self, row: Setting, match: Match, at: int, library_name: str, name: str, doubt: str
    ) -> Iterator[Pattern]:
        template, bit = self._program.library.kinds[row.type]
        weak = FALLBACK * match.is_fallback or self._branches.switch(at) or row.doubt
        # The operator can change a default, so that of a minor setting is not worth a claim.
        if match.is_fallback and (row.severity or template.severity).rank <= Severity.LOW.rank:
            return
        yield Pattern(
            bit,
            self._code.unit,
            at,
            library_name,
            weak or doubt,
            row.message.replace("{}", f"`{name}`"),
            row.severity,
            row.cwe,
            is_heuristic=bool(weak),
            takes_keyword=self._code.instructions[at].op in LITERALS,
        )

    def _applies(self, row: Setting, holder: int | None) -> bool:
        if row.imports and imports_of(self._program, self._code.unit.path).isdisjoint(
            spelled_out(row.imports)
        ):
            return False
        return not row.under or not set(spelled_out(row.under)).isdisjoint(holder_names(self._code, holder))

    def _is_replaced(self, entry: Entry) -> bool:
        """A later value replaces it, unless that only adds to it or is in a table of its own."""
        instructions = self._code.instructions
        return any(
            later.name == entry.name
            and (later.holder is None or _is_shared(instructions[later.holder]))
            and entry.value not in instructions[later.value].args
            and self._branches.leads_to(entry.at, later.at)
            for later in self._entries
            if later is not entry
        )

    def _is_for_development(self, at: int, holder: int | None) -> bool:
        block_of = self._code.block_of
        return (
            self._branches.is_for_development(at)
            or any(block_of[switch.at] == block_of[at] for switch in self._tests)
            or any(map(is_development_name, holder_names(self._code, holder)))
        )

    def _is_true(self, index: int) -> bool:
        return self._code.instructions[index].value is True


def _is_shared(holder: Instruction) -> bool:
    """Whether it is settings that were there before, and not a new table or the options of one call."""
    return holder.op not in (Op.BUILD, *CALLS) or holder.name in ("update", "from_mapping")


def _variants(row: Setting, given: Items) -> list[Items]:
    """The call's options, or each entry of its table of further options laid over them."""
    table = given.known.get(row.each)
    if table is None or table.is_constant or table.instruction.name in ("list", "tuple"):
        return [given]
    entries = [items(entry) for entry in items(table).known.values()]
    return [Items(given.known | entry.known, given.is_open or entry.is_open) for entry in entries]


def _own_bases(program: Program, method: Unit) -> list[str]:
    """The library's classes whose constructors `super().__init__` may run."""
    owner = class_around(program, method)
    return classes.library_bases(program, owner) if owner else []


def _bases(code: Code) -> tuple[Unit, ...]:
    """The classes or modules whose variables this one takes over."""
    program = code.program
    if code.unit.name:
        return tuple(classes.ancestors(program, code.unit)[1:])
    found = [code.unit]
    for module in found:
        for dotted in star_imports(program, module.path):
            source = resolve_module(program, module.path, dotted)
            if isinstance(source, Namespace) and (body := body_of(program, source)) and body not in found:
                found.append(body)
    return tuple(found[1:])


@remembered()
def _callees_in(program: Program, path: str) -> frozenset[str]:
    """The names by which a file may call what has a row: its own, an alias, or that of a subclass there."""
    bodies, callees = functions_of(program, path), _rows(program.library).callees
    spellings = with_aliases(bodies[""], callees)
    return spellings.union(
        Unit(path, key).short_name
        for key, body in bodies.items()
        if any(base.name.rpartition(".")[2] in spellings for base in body.bases)
    )


@lru_cache(maxsize=8)
def _rows(library: Library) -> _Rows:
    by_name, by_call = defaultdict[str, list[Setting]](list), defaultdict[str, list[Setting]](list)
    asked, callees = {_TESTING}, set[str]()
    for row in (*shipped_settings(), *library.settings):
        asked.update(spelled_out(row.unless_set))
        callees.update(name.rpartition(".")[2] for name in spelled_out(row.call))
        for name in {usual_name(library, name) for name in spelled_out(row.call)}:
            by_call[name].append(row)
        for name in () if row.call else spelled_out(row.name):
            by_name[name].append(row)
            asked.update(name for test in (row, *row.also, *row.unless) for name in spelled_out(test.name))
    return _Rows(dict(by_name), dict(by_call), frozenset(asked), frozenset(callees))
