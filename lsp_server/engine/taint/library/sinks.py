"""Where data does harm, and calls that are wrong whatever the data."""

from fnmatch import fnmatchcase

from lsp_server.engine import patterns
from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir import Op
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.models.rows import Pattern, Sink, Test
from lsp_server.engine.resolve.symbols import Atom, Class, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, SEQUENCES
from lsp_server.engine.taint.domain.results import Hit, Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, having, lacking, restated
from lsp_server.engine.taint.domain.values import Ref, Text, Value, only_string
from lsp_server.engine.taint.library import commands, incidental, responses, row_tests
from lsp_server.engine.taint.library.reached import Reached
from lsp_server.engine.taint.python import instances, placement

_ANY_COLUMN = Assumption.WHOLE_OBJECT.that("the call uses this column of the record that it is given")


def check_call(frame: Frame, behaviour: Behaviour, arguments: Arguments) -> None:
    for sink, bit in behaviour.sinks:
        values = arguments.pick(sink.argument)
        for value in values if sink.part != "whole" or sink.key else ():
            frame.need(value, Need.SHAPE | Need.TYPE | Need.ALWAYS)
        if sink.part == "arguments":
            values = [commands.as_list(frame, arguments, values[0])] if values else []
        elif sink.key:
            values = [item for value in values for item in responses.items_named(frame, value, sink.key)]
        _check_sink(frame, behaviour, sink, bit, arguments, values)
        if bit & frame.library.placed["shell"]:
            found = [one for value in values for one in commands.options(frame, sink, value)]
            _record(frame, behaviour, sink, frame.library.placed["options"], arguments, found)
    for pattern, bit in behaviour.patterns:
        _check_pattern(frame, behaviour, pattern, bit, arguments)


def check_incidental(frame: Frame, name: str, arguments: Arguments) -> None:
    """The sinks that are everyday calls, such as a logger's."""
    behaviour = frame.library.rows_apart("incidental", name)
    for sink, bit in behaviour.sinks if behaviour else ():
        assert behaviour is not None
        found = incidental.reached(frame, behaviour, sink, bit, arguments)
        _record(frame, behaviour, sink, bit, arguments, found)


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
    frame: Frame,
    taints: Taints,
    bit: int,
    name: str,
    doubt: str = "",
    *,
    unescaped: bool = False,
    minor: str = "",
    message: str = "",
) -> None:
    if bit & frame.library.needs_firm_input:
        for mark in (Mark.LOCAL, Mark.UNLIKELY, Mark.WHOLE_OBJECT):
            taints = lacking(taints, mark)
    hit = Hit(bit, frame.unit, frame.index, name, doubt, message, is_unescaped=unescaped, minor=minor)
    frame.outputs.flows += [
        (taint, hit) for taint in taints if not (taint.status.safe | taint.status.encoded) & bit
    ]


def quote_in_error(frame: Frame, taints: Taints) -> None:
    """Like a stored value, an error's message counts only once it is put into markup."""
    library = frame.library
    if taints and frame.catches:
        shown = library.placed["html"] | library.kinds["template_injection"].bit
        doubt = Assumption.EXCEPTION.that("the error's message repeats the value")
        quoted = frame.derived(taints, "refused here", doubt)
        frame.may_raise(restated(quoted, safe=library.everything & ~shown, marks=Mark.STORED))


def _check_sink(
    frame: Frame, behaviour: Behaviour, sink: Sink, bit: int, arguments: Arguments, values: list[Value]
) -> None:
    taints = tuple([taint for value in values for taint in _dangerous_part(frame, sink, bit, value)])
    if sink.needs_text:
        taints = lacking(taints, Mark.OPAQUE)
    if not taints or is_spared(frame, sink):
        return
    taints = placement.placed_in(frame.library, taints, sink.place)
    if (
        bit & frame.library.placed["html"]
        and sink.part != "markup"
        and (
            responses.has_data_header(frame, arguments.values())
            or (not sink.when and responses.is_declared_as_data(frame))
        )
    ):
        return
    if (doubt := _doubt_about(frame, behaviour, sink, arguments)) is not None:
        quote_in_error(frame, taints)
        record_hit(
            frame, taints, bit, behaviour.name, doubt, unescaped=sink.part == "markup", minor=sink.minor
        )


def _record(
    frame: Frame, behaviour: Behaviour, sink: Sink, bit: int, arguments: Arguments, found: list[Reached]
) -> None:
    found = [one for one in found if one.taints]
    if found and (doubt := _doubt_about(frame, behaviour, sink, arguments)) is not None:
        for one in found:
            kind = frame.library.placed["shell"] if one.is_run else bit
            record_hit(
                frame, one.taints, kind, behaviour.name, one.doubt or doubt, minor=one.minor or sink.minor
            )


def _doubt_about(frame: Frame, behaviour: Behaviour, sink: Sink, arguments: Arguments) -> str | None:
    """What must be assumed for this call to be a sink. None where it is none."""
    last = behaviour.name.rpartition(".")[2]
    guess = Assumption.GUESSED_SINK.that(
        f"`{last}` is what its name suggests; the receiver's type is unknown"
    )
    options = Assumption.UNKNOWN_OPTIONS.that(f"the options of `{last}`, which are unknown, allow it")
    doubt = guess if behaviour.guessed else sink.assumes
    atoms = arguments.receiver.atoms if sink.hooks and arguments.receiver else ()
    if hook := next(
        (name for name in sink.hooks for atom in atoms if instances.defines(frame, atom, name)), None
    ):
        doubt = Assumption.VALIDATOR.that(f"the receiver's own `{hook}` admits harmful input")
    if sink.part == "body" and responses.default_type(frame) == "":
        doubt = Assumption.CONTENT_TYPE.that("the content type that the handler's class sets is HTML")
    for test in sink.when:
        may_hold, _, is_unknown = row_tests.holds(frame, test, arguments)
        if not may_hold and (not is_unknown or test.setting):
            return None
        doubt = doubt if may_hold else options
    for test in sink.unless:
        may_hold, may_fail, is_unknown = row_tests.holds(frame, test, arguments)
        if not may_fail and (may_hold or not is_unknown):
            return None
        doubt = doubt if may_fail else options
    return doubt


def is_spared(frame: Frame, sink: Sink) -> bool:
    """Whether this call is no sink because of how its result is used. The data then goes on in the result."""
    uses = [frame.body.instructions[user] for user in frame.users.get(frame.index, ()) if sink.unless_only]
    return bool(uses) and all(one.op is Op.METHOD and one.name in sink.unless_only for one in uses)


def _check_pattern(
    frame: Frame, behaviour: Behaviour, pattern: Pattern, bit: int, arguments: Arguments
) -> None:
    if any(test.absent for test in pattern.when) and arguments.more_keywords:
        return
    if all(_is_hard_coded(frame, test, arguments) for test in pattern.when) and all(
        any(row_tests.holds(frame, test, arguments)[1:]) for test in pattern.unless
    ):
        doubt = "the receiver, of unknown type, is what the name suggests" if behaviour.guessed else ""
        frame.outputs.patterns.append(
            patterns.Pattern(bit, frame.unit, frame.index, behaviour.name, doubt, pattern.message)
        )


def _is_hard_coded(frame: Frame, test: Test, arguments: Arguments) -> bool:
    """A switch that may be on or off is a setting, as in `debug=mode == "dev"`."""
    may_hold, may_fail, _ = row_tests.holds(frame, test, arguments)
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
        return commands.executed(frame, value)
    if any(isinstance(obj.kind, Class) and orm.is_model(frame.program, obj.kind.unit) for obj in pointees):
        return frame.derived(frame.deep_taints(value), "in this record", _ANY_COLUMN)
    return frame.deep_taints(value)


def _owner_name(frame: Frame, atom: Atom, suffix: str) -> str:
    kind = frame.deref(atom).kind if isinstance(atom, Ref) else atom
    if isinstance(kind, Lib):
        return frame.library.member(kind.name, suffix.lstrip("."))
    unit = instances.class_of(frame, atom)
    inherited = instances.inherited_name(frame, unit, suffix.lstrip(".")) if unit else None
    return inherited or f"{UNRESOLVED}.{suffix.lstrip('.')}"
