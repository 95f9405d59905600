"""Everything that the rows say about a name, gathered once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple, get_args

from lsp_server.engine.models.aliases import Aliases
from lsp_server.engine.models.call_rows import Model
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import choices, spelled_out
from lsp_server.engine.models.needs import Needs
from lsp_server.engine.models.programs import Programs
from lsp_server.engine.models.row_index import Fact, RowIndex
from lsp_server.engine.models.rows import (
    Condition,
    Flow,
    Language,
    Names,
    Pattern,
    Sanitizer,
    Sink,
    Source,
    Template,
)

UNRESOLVED = "?"
"""Stands for a receiver of unknown type, as in `?.execute`."""


class Kind(NamedTuple):
    """A template, with the bit that stands for it in a mask."""

    template: Template
    bit: int


@dataclass
class Behaviour:
    """The rows for one name. Each mask says which templates the row is for."""

    name: str
    guessed: bool = False
    """The rows were chosen by the last part of the name alone."""
    call: Model | None = None
    attribute: Model | None = None
    call_sources: list[tuple[Source, int]] = field(default_factory=list)
    attribute_sources: list[tuple[Source, int]] = field(default_factory=list)
    parameter_sources: list[tuple[Source, int]] = field(default_factory=list)
    sinks: list[tuple[Sink, int]] = field(default_factory=list)
    assign_sinks: list[tuple[Sink, int]] = field(default_factory=list)
    patterns: list[tuple[Pattern, int]] = field(default_factory=list)
    assign_patterns: list[tuple[Pattern, int]] = field(default_factory=list)
    sanitizers: list[tuple[Sanitizer, int]] = field(default_factory=list)
    flows: list[tuple[Flow, int]] = field(default_factory=list)
    conditions: list[tuple[Condition, int]] = field(default_factory=list)
    decorates: list[tuple[Entry, int]] = field(default_factory=list)
    registers: list[tuple[Entry, int]] = field(default_factory=list)
    derives: list[tuple[Entry, int]] = field(default_factory=list)


class NameSet:
    """Names, some of which may be globs."""

    def __init__(self) -> None:
        self._globs: list[str] = []

    def add(self, glob: str) -> None:
        self._globs.append(glob)

    def __contains__(self, name: str) -> bool:
        return bool(self._globs) and any(fnmatchcase(name, glob) for glob in self._globs)


class Library:
    def __init__(self, built_in: list[Template], users: list[Template], files: Sequence[LibraryFile]) -> None:
        self.kinds: dict[str, Kind] = {}
        for template in (*built_in, *users):
            self.kinds.setdefault(template.id, Kind(template, 1 << len(self.kinds)))
        self.by_bit = {kind.bit: kind.template for kind in self.kinds.values()}
        self.needs = Needs(self.by_bit)
        follow_input = [kind for kind in self.kinds.values() if _is_solved(kind.template)]
        self.everything = sum(kind.bit for kind in follow_input)
        self.injections = sum(self.kinds[template.id].bit for template in built_in if _is_solved(template))
        """What a number or an allow-list makes safe. A user's template may be about secrets instead."""
        self._any_input = self.injections | sum(bit for template, bit in follow_input if not template.source)
        self._selective = [kind for kind in follow_input if kind.template.only_from or kind.template.not_from]
        self.web_input = self._any_input & ~self._not_fed_by("")
        """What a handler's parameter is a source for."""
        self.field_blind = sum(bit for template, bit in follow_input if not template.context.field_sensitive)
        self.needs_firm_input = sum(bit for template, bit in follow_input if template.needs_firm_input)
        self.placed = {
            language: sum(bit for template, bit in follow_input if template.placement == language)
            for language in get_args(Language)
        }
        self.programs = Programs([row for template in (*built_in, *users) for row in template.program])
        self.aliases = Aliases(files)
        self.member = self.aliases.member
        self.entries: list[Entry] = []
        self.entry_decorators: set[str] = set()
        """The last parts of their names."""
        self.class_decorators: dict[str, list[Entry]] = defaultdict(list)
        self.registering_methods: set[str] = set()
        """The last parts of the names of the methods that register a handler."""
        self.registering_functions: dict[str, set[str]] = defaultdict(set)
        """The same for functions and classes, also those that set escaping, each with its packages."""
        self.registering_constructors: set[str] = set()
        """The packages of those that are classes."""
        self.escaping_arguments: list[str] = []
        self._rows: dict[int, int] = {}
        self.request_parameters: dict[str, list[Entry]] = defaultdict(list)
        self.settings = [row for file in files for row in file.setting]
        """Besides those of `policy/settings.toml`."""
        self.records: set[str] = set()
        self.closed_types: set[str] = set()
        self.closed_parts: set[str] = set()
        self.packages: set[str] = set()
        """The top-level names of the libraries that have rows."""
        self.with_rows = self.packages
        """The same, with those that a user's rows name, which may be the workspace's own."""
        self.carriers: set[str] = set()
        """Types and objects, such as a request, that have a source as a member."""
        self.request_members: set[str] = set()
        """The last parts of the names of remote sources."""
        self.notable_members: dict[str, set[str]] = defaultdict(set)
        """Members that deserve a look on any receiver: when one of these keywords is given, or "" always."""
        self.users_names = NameSet()
        """The last parts of the names of the user's sources and patterns."""
        self.users_parameters = NameSet()
        self.sink_names: set[str] = set()
        """The last parts of the names of sinks."""
        self.shaped_sinks: dict[str, list[tuple[str, Sink, int]]] = defaultdict(list)
        """Those that count only for text of a certain shape, by the last part of their name."""
        self._index = RowIndex(self.aliases)
        self._apart = {"incidental": RowIndex(self.aliases), "disclosure": RowIndex(self.aliases)}
        self._gathered: dict[tuple[str, bool], Behaviour | None] = {}
        self._gathered_apart: dict[tuple[str, str], Behaviour | None] = {}
        self._add_libraries(files)
        for template in built_in:
            self._add_template(template, is_users=False)
        for template in users:
            self._add_template(template, is_users=True)
        self.has_users_rows = bool(users)

    def row_of(self, entry: Entry) -> int:
        """Its index in `entries`."""
        return self._rows[id(entry)]

    def behaviour(self, name: str, *, users_only: bool = False) -> Behaviour | None:
        key = (name, users_only)
        if key not in self._gathered:
            self._gathered[key] = self._gather(name, users_only)
        return self._gathered[key]

    def rows_apart(self, analysis: str, name: str) -> Behaviour | None:
        """The sinks, and a disclosure's sources, of the templates with this `analysis`."""
        key = (analysis, name)
        if key not in self._gathered_apart:
            index, (owner, _, last) = self._apart[analysis], name.rpartition(".")
            facts = index.named(name)
            guessed = not facts and self._may_guess(owner)
            self._gathered_apart[key] = self._behaviour_of(
                name, index.guessed(last) if guessed else facts, guessed
            )
        return self._gathered_apart[key]

    def _gather(self, name: str, users_only: bool) -> Behaviour | None:
        owner, _, last = name.rpartition(".")
        facts = [fact for fact in self._index.named(name) if fact.is_users or not users_only]
        guessed = not facts and not users_only and self._may_guess(owner)
        return self._behaviour_of(name, self._index.guessed(last) if guessed else facts, guessed)

    def _behaviour_of(self, name: str, facts: list[Fact], guessed: bool) -> Behaviour | None:
        if not facts:
            return None
        behaviour = Behaviour(name, guessed)
        for slot, row, mask, is_users in facts:
            if not isinstance(row, Model):
                unfed = self._not_fed_by(name) if isinstance(row, Source) and not is_users else 0
                getattr(behaviour, slot).append((row, mask & ~unfed))
            elif getattr(behaviour, slot) is None:
                setattr(behaviour, slot, row)
        return behaviour

    def _not_fed_by(self, source: str) -> int:
        def fits(globs: Names) -> bool:
            return any(fnmatchcase(source, glob) for glob in spelled_out(globs))

        return sum(
            bit
            for template, bit in self._selective
            if fits(template.not_from) or not fits(template.only_from or "*")
        )

    def _may_guess(self, owner: str) -> bool:
        """A plain module's function is what its name says; an object's method may be anything."""
        return owner == UNRESOLVED or "()" in owner or any(part[:1].isupper() for part in owner.split("."))

    def _add_libraries(self, files: Sequence[LibraryFile]) -> None:
        for file in files:
            self.records.update(spelled_out(file.records))
            self.closed_types.update(spelled_out(file.closed_types))
            for source in file.source:
                harmless = sum(self.kinds[name].bit for name in source.harmless)
                self._add_source(source, self._any_input & ~harmless, is_users=False)
            for model in file.model:
                self._add("call", model.call, model, 0)
                self._add("attribute", model.attribute, model, 0)
                if model.escaping_argument:
                    self._notice_registering(model.call)
                    self.escaping_arguments = sorted({*self.escaping_arguments, model.escaping_argument})
            for sanitizer in file.sanitizer:
                self._add("sanitizers", sanitizer.call, sanitizer, self.injections)
            for condition in file.condition:
                self._add("conditions", condition.call, condition, self.injections)
            for entry in file.entry:
                self._add_entry(entry)
        for spelling, usual in self.aliases.usual.items():
            rows = self.behaviour(usual)
            if rows and rows.registers:
                self._notice_registering(spelling)
        self._gathered.clear()

    def _add_entry(self, entry: Entry) -> None:
        self._rows[id(entry)] = len(self.entries)
        self.entries.append(entry)
        self._add("decorates", entry.decorator, entry, 0)
        self._add("registers", entry.call, entry, 0)
        self._add("derives", entry.base, entry, 0)
        self._notice_registering(entry.call)
        for name in (*spelled_out(entry.decorator), *spelled_out(entry.class_decorator)):
            self.entry_decorators.add(name.rpartition(".")[2])
        for name in spelled_out(entry.class_decorator):
            self.class_decorators[name].append(entry)
        for name in spelled_out(entry.first_parameter):
            self.request_parameters[name].append(entry)

    def _notice_registering(self, names: Names) -> None:
        for name in spelled_out(names):
            owner, _, last = name.rpartition(".")
            if owner == "*" or self._may_guess(owner):
                self.registering_methods.add(last)
                continue
            self.registering_functions[last].add(name.partition(".")[0])
            if last[:1].isupper():
                self.registering_constructors.add(name.partition(".")[0])

    def _add_template(self, template: Template, *, is_users: bool) -> None:
        first, bit = self.kinds[template.id]
        apart = self._apart.get(first.analysis)
        for source in template.source:
            if apart and first.analysis == "disclosure":
                apart.add(source.call, Fact("call_sources", source, bit, is_users))
            else:
                self._add_source(source, bit, is_users=is_users)
        for sink in template.sink:
            if apart and not (is_users and first.analysis == "incidental"):
                apart.add(sink.call, Fact("sinks", sink, bit, is_users))
                continue
            if sink.like:
                for name in spelled_out(sink.call):
                    self.shaped_sinks[name.rpartition(".")[2]].append((name, sink, bit))
                continue
            self.sink_names.update(name.rpartition(".")[2] for name in spelled_out(sink.call))
            self._add("sinks", sink.call, sink, bit, is_users)
            self._add("assign_sinks", sink.assign, sink, bit, is_users)
        for pattern in template.pattern:
            self._add("patterns", pattern.call, pattern, bit, is_users)
            self._add("assign_patterns", pattern.assign, pattern, bit, is_users)
            needed = [test for test in pattern.when if not test.absent and not test.setting]
            keywords = [one for test in needed for one in choices(test.argument) if isinstance(one, str)]
            if any(test.absent for test in pattern.when):
                keywords = []
            self._notice(pattern.call, keywords or [""], always=is_users)
            self._notice(f"*.{pattern.key}" if pattern.key else pattern.assign, [""])
        for slot, rows in (
            ("sanitizers", template.sanitizer),
            ("flows", template.flow),
            ("conditions", template.condition),
        ):
            for row in rows:
                self._add(slot, row.call, row, bit, is_users)

    def _add_source(self, source: Source, mask: int, *, is_users: bool) -> None:
        self._add("call_sources", source.call, source, mask, is_users)
        self._add("attribute_sources", source.attribute, source, mask, is_users)
        self._add("parameter_sources", source.parameter, source, mask, is_users)
        names = spelled_out(source.call) + spelled_out(source.attribute)
        self.closed_parts.update(source.closed_parts)
        if source.trust == "remote":
            self.request_members.update(name.rpartition(".")[2] for name in names)
            owners = (name.rpartition(".")[0] for name in names)
            self.carriers.update(owner for owner in owners if owner.rpartition(".")[2][:1].isupper())
        if is_users:
            self._notice(names, [""], always=True)
            for name in spelled_out(source.parameter):
                self.users_parameters.add(name.rpartition(".")[2])

    def _notice(self, names: Names, keywords: list[str], *, always: bool = False) -> None:
        for name in spelled_out(names):
            owner, _, last = name.rpartition(".")
            if always:
                self.users_names.add(last)
            elif "*" in owner or self._may_guess(owner):
                self.notable_members[last].update(keywords)

    def _add(self, slot: str, names: Names, row: object, mask: int, is_users: bool = False) -> None:
        self._index.add(names, Fact(slot, row, mask, is_users))
        if not is_users:
            self.packages.update(name.partition(".")[0] for name in spelled_out(names) if "." in name)


def _is_solved(template: Template) -> bool:
    return bool(template.sink) and template.analysis != "disclosure"
