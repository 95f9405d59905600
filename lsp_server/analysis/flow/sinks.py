"""Where data does harm, and calls that are wrong whatever the data."""

from fnmatch import fnmatchcase

from lsp_server.analysis.flow import attributes, containers, objects
from lsp_server.analysis.flow.arguments import Arguments
from lsp_server.analysis.flow.frame import Frame
from lsp_server.analysis.flow.heap import DICT, LIST, SEQUENCES, TUPLE
from lsp_server.analysis.flow.results import Hit
from lsp_server.analysis.flow.taint import Mark, Taints, restated
from lsp_server.analysis.flow.values import Ref, Value, constant, only_string, pattern_of
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program import classes, imports
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.symbols import Atom, Class, Const, Lib, Unit
from lsp_server.analysis.rules.library import UNRESOLVED, Behaviour
from lsp_server.analysis.rules.loading import choices, spelled_out
from lsp_server.analysis.rules.rows import Pattern, Sink, Test


def check_call(frame: Frame, behaviour: Behaviour, arguments: Arguments) -> None:
    for sink, bit in behaviour.sinks:
        _check_sink(frame, behaviour, sink, bit, arguments, arguments.pick(sink.argument))
    for pattern, bit in behaviour.patterns:
        _check_pattern(frame, behaviour, pattern, bit, arguments)


def check_assignment(frame: Frame, base: Value, suffix: str, key: Value, value: Value) -> None:
    """To a row, `base[key] = value` has the value as argument 0 and the key as argument 1."""
    arguments = Arguments([value, key], receiver=base)
    for owner in dict.fromkeys([_owner_name(frame, atom, suffix) for atom in base.atoms]):
        if behaviour := frame.library.behaviour(owner):
            for sink, bit in behaviour.assign_sinks:
                _check_sink(frame, behaviour, sink, bit, arguments, arguments.pick(sink.argument))
            for pattern, bit in behaviour.assign_patterns:
                if not pattern.key or pattern.key == only_string(key):
                    _check_pattern(frame, behaviour, pattern, bit, arguments)


def reach(
    frame: Frame, taints: Taints, bit: int, name: str, doubt: str = "", *, unescaped: bool = False
) -> None:
    """A stored value counts only where escaping is switched off, or where it has been put into markup."""
    hit = Hit(bit, frame.unit, frame.index, name, doubt)
    for taint in taints:
        status = taint.status
        is_inert = status.marks & Mark.STORED and not (unescaped or status.marks & Mark.IN_MARKUP)
        if not ((status.safe | status.encoded) & bit or is_inert):
            frame.outputs.flows.append((taint, hit))


def quote_in_error(frame: Frame, taints: Taints) -> None:
    """Like a stored value, an error's message counts only once it is put into markup."""
    library = frame.library
    if taints and any(one.op is Op.CAUGHT for one in frame.body.instructions):
        shown = library.placed["html"] | library.kinds["template_injection"].bit
        quoted = frame.derived(taints, "refused here", "the error's message repeats the value")
        frame.may_raise(restated(quoted, safe=library.everything & ~shown, marks=Mark.STORED))


@remembered()
def users_behaviour(program: Program, unit: Unit, member: str) -> Behaviour | None:
    """What the user's templates say about something that the workspace defines."""
    inner = [part.partition("#")[0] for part in (*unit.name.split("."), member) if part]
    for module in imports.module_names(program, unit.path):
        if behaviour := program.library.behaviour(".".join([module, *inner]), users_only=True):
            return behaviour
    return None


def holds(frame: Frame, test: Test, arguments: Arguments) -> tuple[bool, bool, bool]:
    """Whether the test may be true, may be false, and has an unknown part."""
    explicit = Arguments(arguments.positional, arguments.keywords, receiver=arguments.receiver)
    values = explicit.pick(test.argument) or _set_afterwards(frame, test)
    if test.setting:
        names = spelled_out(test.setting)
        things = [thing for value in values for thing in frame.things(value)]
        values = [thing.fields[name] for thing in things for name in names if name in thing.fields]
    if not values:
        return test.absent, not test.absent, False
    if test.like:
        texts = [pattern_of(atom) or "" for value in values for atom in value.atoms]
        fits = [any(fnmatchcase(text, glob) for glob in test.like) for text in texts]
        return True in fits, False in fits, False
    if test.untrusted:
        is_input = any(not taint.status.marks & Mark.STORED for value in values for taint in value.taints)
        return is_input, not is_input, False
    if not test.values:
        return not test.absent, test.absent, False
    found = [_matches(frame, atom, test.values) for value in values for atom in value.atoms]
    return True in found, False in found, None in found


def _set_afterwards(frame: Frame, test: Test) -> list[Value]:
    """A constant that is then assigned to the call's result, as in `response.mimetype = ...`."""
    code, wanted = frame.body.instructions, choices(test.argument)
    values = []
    for one in code:
        if one.op in (Op.STORE_ATTRIBUTE, Op.STORE_ITEM) and code[one.args[-1]].op is Op.CONSTANT:
            target = code[one.args[0]]
            is_result = frame.index == (target.args[0] if target.op is Op.ATTRIBUTE else one.args[0])
            name = one.name or str(code[one.args[1]].value).lower().replace("-", "_")
            if is_result and name in wanted:
                values.append(constant(code[one.args[-1]].value))
    return values


def _check_sink(
    frame: Frame, behaviour: Behaviour, sink: Sink, bit: int, arguments: Arguments, values: list[Value]
) -> None:
    taints = tuple([taint for value in values for taint in _dangerous_part(frame, sink, bit, value)])
    if not taints:
        return
    last = behaviour.name.rpartition(".")[2]
    doubt = f"`{last}` is what its name suggests; the receiver's type is unknown" if behaviour.guessed else ""
    doubt = doubt or sink.assumes
    for test in sink.when:
        may_hold, _, is_unknown = holds(frame, test, arguments)
        if not may_hold and (not is_unknown or test.setting):
            return
        doubt = doubt if may_hold else f"the options of `{last}`, which are unknown, allow it"
    for test in sink.unless:
        may_hold, may_fail, is_unknown = holds(frame, test, arguments)
        if not may_fail and (may_hold or not is_unknown):
            return
        doubt = doubt if may_fail else f"the options of `{last}`, which are unknown, allow it"
    quote_in_error(frame, taints)
    reach(frame, taints, bit, behaviour.name, doubt, unescaped=sink.part == "markup")


def _check_pattern(
    frame: Frame, behaviour: Behaviour, pattern: Pattern, bit: int, arguments: Arguments
) -> None:
    if any(test.absent for test in pattern.when) and arguments.more_keywords:
        return
    if all(holds(frame, test, arguments)[0] for test in pattern.when) and all(
        holds(frame, test, arguments)[1] for test in pattern.unless
    ):
        doubt = "the receiver, of unknown type, is what the name suggests" if behaviour.guessed else ""
        frame.outputs.patterns.append(
            Hit(bit, frame.unit, frame.index, behaviour.name, doubt, pattern.message)
        )


def _dangerous_part(frame: Frame, sink: Sink, bit: int, value: Value) -> Taints:
    things = frame.things(value)
    if sink.part == "body":
        return response_body(frame, value)
    if sink.part == "itself":
        operators = [
            thing.fields[name]
            for thing in things
            for name in frame.library.by_bit[bit].names
            if name in thing.fields
        ]
        return value.taints + frame.all_taints([*operators, *[thing.keys for thing in things]])
    if sink.part != "command" or not any(thing.kind in SEQUENCES for thing in things):
        return frame.deep_taints(value)
    # Without a shell only the program matters, unless the program is one that runs its argument.
    names = frame.library.by_bit[bit].names
    words = [
        (pattern_of(a) or "").lower() for thing in things for one in thing.fields.values() for a in one.atoms
    ]
    flags = {word for word in words if word in names and word.startswith(("-", "/"))}
    if flags and any(
        word.replace("\\", "/").rpartition("/")[2] in names for word in words if word not in flags
    ):
        return _script(frame, value, names)
    return frame.deep_taints(containers.item(frame, value, constant(0)))


def response_body(frame: Frame, value: Value) -> Taints:
    """Of `body, status, headers` the first, unless the headers say it is not HTML. A dict is JSON."""
    taints = () if DICT in value.atoms and len(value.atoms) == 1 else value.taints
    for thing in frame.things(value):
        declared = [
            one
            for headers in frame.things(thing.contents())
            for key, one in headers.fields.items()
            if str(key).lower() == "content-type"
        ]
        if thing.kind == TUPLE and all("html" in (only_string(one) or "html") for one in declared):
            first = objects.read(frame, thing, 0)
            taints += () if DICT in first.atoms else first.taints
        elif (
            thing.kind not in (DICT, LIST, TUPLE)
            and not isinstance(thing.kind, Class)
            and not _is_response(thing.kind)
        ):
            taints += frame.deep_taints(thing.contents())
    return taints


def _is_response(kind: Atom) -> bool:
    """Its body was looked at when it was made, and its headers are no part of that."""
    return isinstance(kind, Lib) and kind.name.endswith("Response")


def _script(frame: Frame, command: Value, flags: list[str]) -> Taints:
    """What follows `-c`. Later arguments reach the script as data."""
    elements = objects.known_elements(frame, command) or []
    for position, element in enumerate(elements[:-1]):
        if (word := only_string(element)) and word.startswith("-") and word.lower() in flags:
            return frame.deep_taints(elements[position + 1])
    return frame.deep_taints(command)


def _matches(frame: Frame, atom: Atom, wanted: list[bool | int | str]) -> bool | None:
    kind = frame.thing(atom).kind if isinstance(atom, Ref) else atom
    if isinstance(kind, Const):
        if isinstance(kind.value, str):
            text = kind.value.lower().partition(";")[0].strip()
            return any(text == one.lower() if isinstance(one, str) else one is bool(text) for one in wanted)
        return any(
            one == kind.value or (kind.value is not None and one is bool(kind.value)) for one in wanted
        )
    if isinstance(kind, Class):
        return any(base in wanted for base in classes.library_bases(frame.program, kind.unit))
    if (
        isinstance(kind, Lib)
        and "()" not in kind.name
        and any(isinstance(one, str) and "." in one for one in wanted)
    ):
        return kind.name in wanted
    return None


def _owner_name(frame: Frame, atom: Atom, suffix: str) -> str:
    kind = frame.thing(atom).kind if isinstance(atom, Ref) else atom
    if isinstance(kind, Lib):
        return frame.library.member(kind.name, suffix.lstrip("."))
    unit = attributes.class_of(frame, atom)
    inherited = attributes.inherited_name(frame, unit, suffix.lstrip(".")) if unit else None
    return inherited or f"{UNRESOLVED}.{suffix.lstrip('.')}"
