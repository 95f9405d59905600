"""Decides which functions are worth summarising: those that mention something which gives input.

That decides only which summaries are asked for. It changes none of them.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable

from lsp_server.engine.frameworks import orm
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit, Variable
from lsp_server.engine.taint.dispatch.guessed_calls import files_in_sight
from lsp_server.engine.taint.domain.results import Exports
from lsp_server.engine.taint.domain.slots import WILDCARDS, Storage, overlaps
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import is_argument, is_transient
from lsp_server.engine.taint.search import outlines
from lsp_server.engine.taint.search.mention_index import MentionIndex
from lsp_server.engine.taint.search.mentions import Field, Inside, Passed
from lsp_server.engine.taint.search.moves import Held, is_unlikely
from lsp_server.engine.taint.search.outlines import Member
from lsp_server.workspace.roles import is_test_file


class Demand:
    def __init__(self, program: Program, mentions: MentionIndex) -> None:
        self._program, self._mentions = program, mentions
        self.roots: set[Unit] = set()
        self.pending: deque[Unit] = deque()
        self._read: set[tuple[Storage, bool]] = set()
        self._held: dict[Hashable, dict[tuple[Storage, bool], None]] = defaultdict(dict)
        """By owner: the places whose input counts in the callers of readers, and whether it is remote."""
        self._asked_about: set[Hashable] = set()
        self._giving_input: dict[Hashable, set[str]] = defaultdict(set)
        """Functions, classes and variables, each with the methods that give it, or "" if any use may."""
        self._waiting: dict[Hashable, list[tuple[Unit, Exports]]] = defaultdict(list)
        """The exports that give input if this function or class does, or a place of this owner holds some."""

    def ask_for(self, units: Iterable[Unit], cause: Unit | None = None) -> None:
        new = set(units) - self.roots
        ordered = sorted(unit for unit in new if cause is None or outlines.runs_with(unit, cause))
        self.roots.update(ordered)
        self.pending += ordered

    def add_input(self, held: Held) -> None:
        place, marks = held.place, held.status.marks
        if (held.is_weak and is_transient(place)) or (marks & Mark.STORED and not marks & Mark.IN_MARKUP):
            return
        is_remote, owner = not marks & Mark.LOCAL, place.at(())
        if not held.is_weak and (place, is_remote) not in self._held[owner]:
            self._held[owner][place, is_remote] = None
            for unit, exports in self._waiting.get(owner, ()):
                if _holds(exports, place):
                    self._gives_input(unit, exports, is_remote)
            for unit, exports in self._waiting.get(place.owner, ()) if self._is_column(place) else ():
                self._gives_input(unit, exports, is_remote, str(place.path[0]))
        if (place, held.is_weak) not in self._read:
            self._read.add((place, held.is_weak))
            readers = self._possible_readers(place)
            if held.is_weak and place.of_instances and place.path and type(name := place.path[0]) is str:
                readers = readers & self._mentioners_of(
                    name
                )  # Only those count that read the field themselves.
            self.ask_for(readers, place.owner)

    def add_exports(self, unit: Unit, exports: Exports) -> None:
        if exports.passes_input_on:
            # A wrapper that reads input: whatever it decorates may receive it.
            for decorator in outlines.enclosing_functions(self._program, unit):
                self.ask_for(self._mentioners_of(decorator), decorator)
        owners = dict.fromkeys(
            [one.at(()) for one, _ in exports.places if outlines.runs_with(unit, one.owner)]
        )
        held = [
            is_remote
            for owner in owners
            for place, is_remote in self._held.get(owner, ())
            if _holds(exports, place)
        ]
        if exports.input == "remote" or any(held):
            self._gives_input(unit, exports, True)
            return
        if exports.input or held:
            self._gives_input(unit, exports, False)
        for condition in (*exports.code, *owners):
            self._waiting[condition].append((unit, exports))
        members = {name for code in exports.code for name in self._giving_input.get(code, ())}
        held_in_code = [one for code in exports.code for one, _ in self._held.get(Storage(code, True), ())]
        members.update(str(place.path[0]) for place in held_in_code if self._is_column(place))
        for method in sorted(members):
            self._gives_input(unit, exports, True, method)

    def _is_column(self, place: Storage) -> bool:
        """Whoever is given an instance of a model can read such a place."""
        return place.of_instances and bool(place.path) and orm.is_model(self._program, place.owner)

    def _mentioners_of(self, mention: Hashable) -> set[Unit]:
        if type(mention) is not Member:
            return self._mentions.of(mention)
        units, path = self._mentions.of(mention.mention), mention.path
        return {unit for unit in units if not path or path in files_in_sight(self._program, unit.path)}

    def _possible_readers(self, place: Storage) -> set[Unit]:
        of, owner = self._mentioners_of, place.owner
        name, *keys = place.path or (None,)
        if is_transient(place):
            return {owner} if is_argument(place) else set()
        if place.of_instances:
            methods = of(Inside(owner))
            methods = methods if name is None or name in WILDCARDS else methods & of(name)
            # No call shows where a model's instance comes from, so any method may be given one.
            if orm.is_model(self._program, owner):
                methods = methods.union(*map(of, (Passed(owner), Variable(owner, str(name)), place.at(()))))
            return of(owner) | methods
        if not owner.path:
            return of(place.at(())) | of(place.at(place.path[:1]))
        if not isinstance(name, str):
            return set()
        # The variables of a function are read by the closures in it.
        closures, variable = of(Inside(owner)) if owner.name else set(), Variable(owner, name)
        fields = [Field(variable, key) for key in keys if isinstance(key, str)]
        if not keys or len(fields) < len(keys):
            return closures | of(variable)
        return closures.union(of(Field(variable)), *map(of, fields))

    def _gives_input(self, unit: Unit, exports: Exports, is_remote: bool, method: str = "") -> None:
        """Whatever holds a function or an instance that gives remote input gives it too.

        With `method`, it does so only to code that calls this method of what it holds.
        """
        of, pending = self._mentioners_of, [(unit, exports, method)]
        for unit, exports, method in pending:
            variable = exports.variable and Variable(unit, exports.variable)
            for mention, own in ((variable, ""),) if variable else outlines.mentions_of(self._program, unit):
                if not is_remote and type(mention) is Member:
                    continue  # Local input is not followed through a guessed call.
                # Most functions mention some model, so one's method counts only for those that name it.
                is_of_a_model = type(mention) is Unit and own and orm.is_model(self._program, mention)
                also = own if is_of_a_model or not is_remote else method
                if (asked := (mention, also, is_test_file(unit.path))) not in self._asked_about:
                    self._asked_about.add(asked)
                    self.ask_for(of(mention) & of(also) if also else of(mention), unit)
                if is_remote and (needed := method or own) not in self._giving_input[mention]:
                    self._giving_input[mention].add(needed)
                    pending += [(*holder, needed) for holder in self._waiting.get(mention, ())]


def _holds(exports: Exports, place: Storage) -> bool:
    return any(
        read.owner == place.owner
        and read.of_instances == place.of_instances
        and overlaps(place, read, is_deep=True)
        and (how == "alias" or not is_unlikely(read, place, how == "assumed"))
        for read, how in exports.places
    )
