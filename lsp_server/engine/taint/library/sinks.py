"""Where data does harm, and calls that are wrong whatever the data."""

from fnmatch import fnmatchcase

from lsp_server.engine import patterns
from lsp_server.engine.ir import Op
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.models.loading import choices, spelled_out
from lsp_server.engine.models.rows import Pattern, Sink, Test
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, LIST, SEQUENCES
from lsp_server.engine.taint.domain.results import Hit, Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, having, is_input, lacking, restated
from lsp_server.engine.taint.domain.values import Ref, Text, Value, constant, only_string, pattern_of
from lsp_server.engine.taint.library import commands, responses
from lsp_server.engine.taint.python import instances, objects


def check_call(frame: Frame, behaviour: Behaviour, arguments: Arguments) -> None:
    for sink, bit in behaviour.sinks:
        values = arguments.pick(sink.argument)
        for value in values if sink.part != "whole" or sink.key else ():
            frame.need(value, Need.SHAPE | Need.TYPE | Need.ALWAYS)
        if sink.part == "arguments":
            given = [*arguments.positional, *filter(None, [arguments.more])]
            if values and values[0] in given:
                values = [objects.sequence(frame, given[given.index(values[0]) :], LIST)]
        elif sink.key:
            held = [item for value in values for obj in frame.pointees(value) for item in obj.fields.items()]
            values = [value for key, value in held if str(key).lower() == sink.key]
        _check_sink(frame, behaviour, sink, bit, arguments, values)
    for pattern, bit in behaviour.patterns:
        _check_pattern(frame, behaviour, pattern, bit, arguments)


def check_shape(frame: Frame, name: str, arguments: Arguments) -> None:
    """A call whose name says little is a sink where it is given text that was built in its language."""
    for glob, sink, bit in frame.library.shaped_sinks.get(name.rpartition(".")[2], ()):
        for value in arguments.pick(sink.argument) if fnmatchcase(name, glob) else ():
            frame.need(value, Need.TEXT | Need.SINK)
            if _fits(value, sink.like):
                _check_sink(frame, Behaviour(name), sink, bit, arguments, [value])


def fits_a_shape(frame: Frame, value: Value) -> bool:
    """Whether `check_shape` would take it for the text of any sink."""
    if not (value.taints and Text in map(type, value.atoms)):
        return False
    return any(_fits(value, sink.like) for rows in frame.library.shaped_sinks.values() for _, sink, _ in rows)


def _fits(value: Value, shapes: list[str]) -> bool:
    texts = [" ".join(atom.pattern.lower().split()) for atom in value.atoms if isinstance(atom, Text)]
    return bool(value.taints) and any(fnmatchcase(text, shape) for text in texts for shape in shapes)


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


def record_hit(
    frame: Frame, taints: Taints, bit: int, name: str, doubt: str = "", *, unescaped: bool = False
) -> None:
    hit = Hit(bit, frame.unit, frame.index, name, doubt, "", unescaped)
    frame.outputs.flows += [
        (taint, hit) for taint in taints if not (taint.status.safe | taint.status.encoded) & bit
    ]


def quote_in_error(frame: Frame, taints: Taints) -> None:
    """Like a stored value, an error's message counts only once it is put into markup."""
    library = frame.library
    if taints and frame.catches:
        shown = library.placed["html"] | library.kinds["template_injection"].bit
        quoted = frame.derived(taints, "refused here", "the error's message repeats the value")
        frame.may_raise(restated(quoted, safe=library.everything & ~shown, marks=Mark.STORED))


def holds(frame: Frame, test: Test, arguments: Arguments) -> tuple[bool, bool, bool]:
    """Whether the test may be true, may be false, and has an unknown part."""
    explicit = Arguments(arguments.positional, arguments.keywords, receiver=arguments.receiver)
    values = explicit.pick(test.argument) or _set_afterwards(frame, test)
    for value in values:
        frame.need(value, Need.EVERYTHING)
    if test.setting:
        names = spelled_out(test.setting)
        pointees = [obj for value in values for obj in frame.pointees(value)]
        values = [obj.fields[name] for obj in pointees for name in names if name in obj.fields]
    if not values:
        return test.absent, not test.absent, False
    if test.like:
        texts = [pattern_of(atom) or "" for value in values for atom in value.atoms]
        fits = [any(fnmatchcase(text, glob) for glob in test.like) for text in texts]
        return True in fits, False in fits, False
    if test.untrusted:
        taints = tuple(taint for value in values for taint in value.taints)
        frame.need_marks(taints, Need.UNTRUSTED)
        is_untrusted = any(map(is_input, taints))
        return is_untrusted, not is_untrusted, False
    if not test.values:
        return not test.absent, test.absent, False
    found = [_matches(frame, atom, test.values) for value in values for atom in value.atoms]
    return True in found, False in found, None in found


def _set_afterwards(frame: Frame, test: Test) -> list[Value]:
    """A constant that is then assigned to the call's result, as in `response.mimetype = ...`."""
    code, wanted = frame.body.instructions, choices(test.argument)
    values = []
    users = frame.users.get(frame.index, [])
    for one in [code[index] for user in users for index in (user, *frame.users.get(user, ()))]:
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
    if sink.needs_text:
        taints = lacking(taints, Mark.OPAQUE)
    if not taints:
        return
    if (
        bit & frame.library.placed["html"]
        and sink.part != "markup"
        and (
            responses.has_data_header(frame, arguments.values())
            or (not sink.when and responses.is_declared_as_data(frame))
        )
    ):
        return
    last = behaviour.name.rpartition(".")[2]
    doubt = f"`{last}` is what its name suggests; the receiver's type is unknown" if behaviour.guessed else ""
    doubt = doubt or sink.assumes
    if sink.part == "body" and responses.default_type(frame) == "":
        doubt = doubt or "the content type that the handler's class sets is HTML"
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
    record_hit(frame, taints, bit, behaviour.name, doubt, unescaped=sink.part == "markup")


def _check_pattern(
    frame: Frame, behaviour: Behaviour, pattern: Pattern, bit: int, arguments: Arguments
) -> None:
    if any(test.absent for test in pattern.when) and arguments.more_keywords:
        return
    if all(_is_hard_coded(frame, test, arguments) for test in pattern.when) and all(
        any(holds(frame, test, arguments)[1:]) for test in pattern.unless
    ):
        doubt = "the receiver, of unknown type, is what the name suggests" if behaviour.guessed else ""
        frame.outputs.patterns.append(
            patterns.Pattern(bit, frame.unit, frame.index, behaviour.name, doubt, pattern.message)
        )


def _is_hard_coded(frame: Frame, test: Test, arguments: Arguments) -> bool:
    """A switch that may be on or off is a setting, as in `debug=mode == "dev"`."""
    may_hold, may_fail, _ = holds(frame, test, arguments)
    return may_hold and not (may_fail and any(isinstance(one, bool) for one in test.values))


def _dangerous_part(frame: Frame, sink: Sink, bit: int, value: Value) -> Taints:
    pointees = frame.pointees(value)
    if sink.part == "body":
        return responses.body(frame, value)
    if sink.part == "itself":
        operators = [
            obj.fields[name]
            for obj in pointees
            for name in frame.library.by_bit[bit].names
            if name in obj.fields
        ]
        held = [taint for obj in pointees if obj.kind == DICT for taint in obj.contents().taints]
        structured = having(tuple(held), Mark.STRUCTURED)
        return value.taints + structured + frame.all_taints([*operators, *[obj.keys for obj in pointees]])
    if sink.part in ("command", "arguments") and any(obj.kind in SEQUENCES for obj in pointees):
        return commands.executed(frame, frame.library.by_bit[bit], value)
    return frame.deep_taints(value)


def _matches(frame: Frame, atom: Atom, wanted: list[bool | int | str]) -> bool | None:
    kind = frame.deref(atom).kind if isinstance(atom, Ref) else atom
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
    kind = frame.deref(atom).kind if isinstance(atom, Ref) else atom
    if isinstance(kind, Lib):
        return frame.library.member(kind.name, suffix.lstrip("."))
    unit = instances.class_of(frame, atom)
    inherited = instances.inherited_name(frame, unit, suffix.lstrip(".")) if unit else None
    return inherited or f"{UNRESOLVED}.{suffix.lstrip('.')}"
