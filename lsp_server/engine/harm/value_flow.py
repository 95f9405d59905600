"""Follows a hash or a random value forwards through one function, to its uses and to where it leaves."""

from typing import Literal, NamedTuple

from lsp_server.engine.checks.callees import callees_at, parameter_for
from lsp_server.engine.checks.vocabulary import (
    CONVERSIONS,
    Naming,
    has_one_of,
    names_one_of,
    names_several_of,
)
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import choices, fits
from lsp_server.engine.models.rows import SecurityUse
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.symbols import Class, Func, Unit, Variable

Part = str | int | None
"""The key, attribute or position under which a container or an object holds the value. None for all of it."""

_ADDING = frozenset(("append", "appendleft", "add", "extend", "insert", "update", "write"))
_DEFAULTS = frozenset(("default", "default_factory", "initial"))
_REPORTING = frozenset(("print", "debug", "info", "warning", "error", "exception"))
_PICKING = frozenset(("choice", "choices", "sample"))
_COPYING = frozenset((Op.PHI, Op.LOAD_CELL, Op.DECORATE, Op.ENTER))
_COMBINING = frozenset((Op.CONCAT, Op.FORMAT, Op.BINARY))


class Holder(NamedTuple):
    """An instruction whose result has the value. A function that returns the value counts as one."""

    unit: Unit
    instruction: int
    part: Part = None


class Use(NamedTuple):
    kind: Literal["argument", "name", "comparison"]
    text: str
    """A sink's argument in words, or else the name that marks a secret."""
    unit: Unit
    instruction: int


class Flow(NamedTuple):
    uses: tuple[Use, ...] = ()
    passed: tuple[tuple[int | None, Holder], ...] = ()
    """Each call with the parameter that it fills. A closure's variable has no call."""
    returned: tuple[Part, ...] = ()
    stored: tuple[tuple[Variable, Part], ...] = ()
    fed: tuple[int, ...] = ()
    """What its `update` method is given."""
    comparisons: tuple[int, ...] = ()
    has_other_purpose: bool = False


@remembered(persistent=True)
def flow_from(program: Program, start: Holder, claim_type: str) -> Flow:
    code, rules = code_of(program, start.unit), program.library.kinds[claim_type].template.use
    return _Follower(code, rules).follow(start) if code and rules else Flow()


class _Follower:
    def __init__(self, code: Code, rules: SecurityUse) -> None:
        self._code, self._instructions, self._rules = code, code.instructions, rules
        self._naming, self._users = Naming(code), code.body.users()
        self._pending: list[tuple[int, Part]] = []
        self._seen: set[tuple[int, Part]] = set()
        self._uses: list[Use] = []
        self._passed: list[tuple[int | None, Holder]] = []
        self._returned: list[Part] = []
        self._stored: list[tuple[Variable, Part]] = []
        self._fed: list[int] = []
        self._comparisons: list[int] = []
        self._has_other_purpose = False

    def follow(self, start: Holder) -> Flow:
        if self._picks_a_secret(start.instruction):
            return Flow()
        self._hold(start.instruction, start.part)
        if start.part is None and start.instruction < len(self._code.body.parameters):
            self._judge(self._code.body.parameters[start.instruction].name, start.instruction)
        for value, part in self._pending:
            for user in dict.fromkeys(self._users.get(value, ())):
                self._step(user, value, part)
        return Flow(
            tuple(self._uses),
            tuple(self._passed),
            tuple(self._returned),
            tuple(self._stored),
            tuple(self._fed),
            tuple(self._comparisons),
            self._has_other_purpose,
        )

    def _picks_a_secret(self, index: int) -> bool:
        """To pick one of several keys makes no key."""
        one = self._instructions[index]
        is_picking = one.op in CALLS and self._naming.of_callee(index) in _PICKING
        return is_picking and len(one.args) > 1 and self._holds_secrets(one.args[1])

    def _holds_secrets(self, container: int) -> bool:
        return any(names_several_of(name, self._rules.names) for name in self._naming.of(container))

    def _hold(self, index: int, part: Part = None) -> None:
        if (index, part) not in self._seen:
            self._seen.add((index, part))
            self._pending.append((index, part))

    def _hold_in(self, container: int, part: Part) -> None:
        """Every read of a variable that closures share is an instruction of its own."""
        one = self._instructions[container]
        self._hold(one.args[0] if one.op is Op.LOAD_CELL else container, part)

    def _judge(self, name: str, at: int, kind: Literal["name", "comparison"] = "name") -> None:
        if has_one_of(name, self._rules.other_purposes):
            self._has_other_purpose = True
        elif names_one_of(name, self._rules.names):
            self._uses.append(Use(kind, name, self._code.unit, at))

    def _judge_table(self, container: int, at: int) -> None:
        """A random entry of `tokens` is a token. A hash there is more often the key to one."""
        for name in self._naming.of(container):
            if has_one_of(name, self._rules.other_purposes):
                self._has_other_purpose = True
            elif self._rules.of == "random" and names_several_of(name, self._rules.names):
                self._uses.append(Use("name", name, self._code.unit, at))

    def _step(self, user: int, value: int, part: Part) -> None:
        one = self._instructions[user]
        if one.op in _COPYING:
            self._hold(user, part)
        elif one.op in _COMBINING:
            self._hold(user)
        elif one.op in CALLS:
            self._into_call(user, value, part)
        elif one.op in (Op.ATTRIBUTE, Op.ITEM, Op.SLICE, Op.ELEMENT, Op.UNPACK):
            self._into_read(user, value, part)
        elif one.op in (Op.RETURN, Op.YIELD):
            self._return(user, part)
        elif one.op is Op.FUNCTION:
            self._into_closure(one, value, part)
        elif one.op is Op.BUILD and part is None:
            self._into_display(user, value)
        elif one.op is Op.COMPARE and part is None:
            self._into_comparison(user, value)
        elif one.op is Op.STORE_ITEM and part is None:
            self._into_item(user, value)
        elif (
            one.op in (Op.BIND, Op.STORE_GLOBAL, Op.STORE_CELL, Op.STORE_ATTRIBUTE) and one.args[-1] == value
        ):
            self._assign(user, part)

    def _return(self, at: int, part: Part) -> None:
        self._returned.append(part)
        if part is None:
            self._judge(self._code.unit.short_name, at)

    def _assign(self, user: int, part: Part) -> None:
        one, code = self._instructions[user], self._code
        if one.op is Op.STORE_CELL:
            self._hold(one.args[0], part)
        elif part is None:
            self._judge(one.name, user)
        if one.op is Op.STORE_GLOBAL:
            self._stored.append((Variable(code.unit.module, one.name), part))
        elif one.op is Op.BIND and code.body.kind in ("module", "class"):
            # The call graph already leads past a definition or an import.
            if self._instructions[one.args[0]].op not in (Op.FUNCTION, Op.DECORATE, Op.IMPORT):
                self._stored.append((Variable(code.unit, one.name), part))
        elif one.op is Op.STORE_ATTRIBUTE:
            if part is None:
                self._hold_in(one.args[0], one.name)
            if one.args[0] == 0 and (owner := classes.receiver(code.program, code.unit, code.body)):
                self._stored.append((Variable(owner.unit, one.name), part))
                if part is None and code.unit.short_name == "__init__":
                    self._returned.append(one.name)

    def _into_closure(self, definition: Instruction, cell: int, part: Part) -> None:
        unit = Unit(self._code.unit.path, definition.name)
        inner = code_of(self._code.program, unit)
        for index, one in enumerate(inner.instructions if inner else ()):
            if one.op is Op.FREE and definition.args[one.position] == cell:
                self._passed.append((None, Holder(unit, index, part)))

    def _into_read(self, user: int, value: int, part: Part) -> None:
        one = self._instructions[user]
        if one.args[0] != value:
            # As in `ALPHABET[randint(0, 35)]`. A hash that is a key says nothing about its item.
            is_index = one.op is Op.ITEM and part is None and self._rules.of == "random"
            is_read = is_index and not self._holds_secrets(one.args[0])
        elif one.op is Op.ATTRIBUTE:
            is_read = one.name == ("hex" if part is None else part)
        elif one.op is Op.UNPACK:
            is_read = one.position == part
        elif one.op is Op.ITEM:
            key = self._key(one.args[1])
            is_read = not isinstance(key, str) if part is None else key == part
        else:
            is_read = not isinstance(part, str)
        if is_read:
            self._hold(user)

    def _key(self, index: int) -> Part:
        one = self._instructions[index]
        return one.value if one.op is Op.CONSTANT and isinstance(one.value, str | int) else None

    def _into_display(self, user: int, value: int) -> None:
        one = self._instructions[user]
        if one.name != "dict":
            self._hold(user, one.args.index(value) if one.name == "tuple" and not one.labels else None)
            return
        pairs = [arg for n, arg in enumerate(one.args) if not (one.labels and one.labels[n])]
        for key, item in zip(pairs[::2], pairs[1::2], strict=False):
            if item == value:
                self._put(user, key, key)

    def _into_item(self, user: int, value: int) -> None:
        container, key, item = self._instructions[user].args
        if item == value:
            self._put(container, key, user)
        if value != container and not isinstance(self._key(key), str):
            self._judge_table(container, user)

    def _put(self, container: int, key: int, at: int) -> None:
        self._judge(self._naming.of_key(key), at)
        if (part := self._key(key)) is not None:
            self._hold_in(container, part)

    def _into_comparison(self, user: int, value: int) -> None:
        one = self._instructions[user]
        other = one.args[one.args[0] == value]
        if one.name in ("==", "!=") and self._instructions[other].op is not Op.CONSTANT:
            self._comparisons.append(user)
            for name in self._naming.of(other):
                self._judge(name, user, "comparison")

    def _into_call(self, user: int, value: int, part: Part) -> None:
        one, callee = self._instructions[user], self._naming.of_callee(user)
        if one.args[0] == value:
            self._called_on(user, callee, part)
        if value not in one.args[1:]:
            return
        for position, (label, given) in enumerate(zip(one.labels, one.args[1:], strict=True)):
            if given != value:
                continue
            if part is None:
                self._judge_argument(user, callee, label or position)
            if label == "**" and isinstance(part, str):
                self._into_callees(user, part, None)
            else:
                self._into_callees(user, label or position, part)
            if label in _DEFAULTS or (callee in CONVERSIONS and label != "key"):
                self._hold(user)
            elif callee == "dict" and label.isidentifier() and part is None:
                self._hold(user, label)
        if one.op is Op.METHOD and part is None:
            self._with_receiver(user, callee, value)

    def _called_on(self, user: int, callee: str, part: Part) -> None:
        one = self._instructions[user]
        if one.op is Op.CALL:
            self._hold(user, part)
        elif part is None and callee in CONVERSIONS:
            self._hold(user)
        elif part is None and callee == "update":
            self._fed += one.args[1:]
        elif part is not None and callee in ("get", "pop") and part in map(self._key, one.args[1:2]):
            self._hold(user)

    def _with_receiver(self, user: int, callee: str, value: int) -> None:
        one = self._instructions[user]
        receiver = one.args[0]
        if callee in _ADDING and not any(one.labels) and value == one.args[-1]:
            self._judge_table(receiver, user)
            # Only what this function has made: `session.add(row)` does not make the session random.
            if self._instructions[receiver].op not in (Op.PARAMETER, Op.GLOBAL, Op.IMPORT, Op.ATTRIBUTE):
                self._hold_in(receiver, None)
        if any(has_one_of(name, self._rules.other_purposes) for name in self._naming.of(receiver)):
            self._has_other_purpose = True

    def _judge_argument(self, call: int, callee: str, argument: int | str) -> None:
        code, one = self._code, self._instructions[call]
        library_name = code.library_name(call)
        for sink in self._rules.sink:
            if argument in choices(sink.argument):
                if library_name and fits(sink.call, library_name):
                    self._uses.append(Use("argument", f"{sink.role} of `{callee}`", code.unit, call))
                elif fits(sink.call, f"*.{callee}"):
                    self._uses.append(Use("name", callee, code.unit, call))
        if isinstance(argument, str):
            self._judge(argument, call)
        # As in `set_cookie("session_id", value)`.
        before = 1 if argument == "value" else argument if isinstance(argument, int) else 0
        if before and callee not in CONVERSIONS and callee not in _REPORTING:
            self._judge(self._naming.of_key(one.args[before]), call)

    def _into_callees(self, call: int, argument: int | str, part: Part) -> None:
        program = self._code.program
        for callee, skipped in callees_at(program, self._code.unit).get(call, ()):
            if isinstance(callee, Func) and (head := signature(program, callee.unit)):
                position = parameter_for(head.parameters, argument, skipped)
                if position is not None:
                    self._passed.append((call, Holder(callee.unit, position, part)))
            elif isinstance(callee, Class) and part is None:
                fields = [field for _, field in classes.record_fields(program, callee.unit)]
                if (position := parameter_for(fields, argument, 0)) is not None:
                    self._judge(fields[position].name, call)
                    self._hold(call, fields[position].name)
