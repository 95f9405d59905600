"""The words of a command: which of them are run, and which the program may take for options."""

from collections.abc import Iterator

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.models.programs import ENDS, Role
from lsp_server.engine.models.rows import Sink
from lsp_server.engine.resolve.symbols import Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import LIST, SEQUENCES, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import Taints
from lsp_server.engine.taint.domain.values import NOTHING, Value, constant, pattern_of
from lsp_server.engine.taint.library import additions
from lsp_server.engine.taint.library.reached import Reached
from lsp_server.engine.taint.python import containers, objects, placement, strings

_FURTHER_WORDS = 3
"""So many stand for the words of unknown position. That is past the operands of any launcher."""
_INTERPRETER = Lib("sys.executable")
_UNORDERED = Assumption.UNKNOWN_OPTIONS.that("the input is neither an option's value nor after `--`")


def as_list(frame: Frame, arguments: Arguments, program: Value) -> Value:
    """The command of a call that takes its words one by one."""
    if program is arguments.more:
        return objects.collection(frame, program)
    given = arguments.positional
    words = given[given.index(program) :] if program in given else [program]
    # As `os.execl` wants it, the program's name may come twice.
    if len(words) > 1 and _spelling(words[0]).rpartition("/")[2] == _spelling(words[1]) != HOLE:
        del words[1]
    return _command(frame, Arguments(words, more=arguments.more))


def of_wrapper(frame: Frame, sink: Sink, name: str, arguments: Arguments) -> Value:
    """The command that a wrapper runs. It takes a list among its arguments as so many words."""
    parts = [part.replace("_", "-") for part in name.split(".")[1:]]
    spelled = sink.runs.format(method=parts[-1], name=" ".join(parts))
    words = Arguments(list(map(constant, spelled.split())))
    given = [*arguments.positional] if sink.argument == "*" else arguments.pick(sink.argument)
    for value in given if sink.runs else [*_subscripts(frame), *given]:
        frame.need(value, Need.SHAPE | Need.LITERAL | Need.TEXT)
        is_list = any(obj.kind in SEQUENCES for obj in frame.pointees(value))
        if is_list or words.more:
            containers.spread(frame, words, value if is_list else objects.sequence(frame, [value]))
        else:
            words.positional.append(value)
    if sink.argument == "*" and arguments.more:
        containers.spread(frame, words, objects.collection(frame, arguments.more))
    return _command(frame, words)


def executed(frame: Frame, command: Value) -> Taints:
    """The program, and a script or a command that it runs in turn."""
    found = frame.deep_taints(containers.item(frame, command, constant(0)))
    for obj in frame.pointees(command):
        for word, role, _ in _words(frame, obj):
            if role.kind in ("program", "script"):
                found += frame.deep_taints(word)
            elif role.kind == "shell word":
                found += placement.placed_in(frame.library, frame.deep_taints(word), "argument")
    return found


def options(frame: Frame, sink: Sink, command: Value) -> Iterator[Reached]:
    lists = [obj for obj in frame.pointees(command) if obj.kind in SEQUENCES]
    if sink.part == "whole" and not lists:
        yield from _in_line(frame, command)
    for obj in lists if sink.part != "whole" else ():
        for word, role, is_placed in _words(frame, obj):
            if role.kind == "script":
                yield from _in_line(frame, word)
            elif role.kind != "operand" or strings.met_by_type(frame, word) & frame.library.placed["options"]:
                continue
            elif is_placed:
                yield Reached(frame.deep_taints(word), _minor(role))
            else:
                yield from _among_unordered(frame, word, role)


def _among_unordered(frame: Frame, words: Value, role: Role) -> Iterator[Reached]:
    programs, texts = frame.library.programs, [pattern_of(atom) or HOLE for atom in words.atoms]
    for taint in frame.deep_taints(words):
        if (before := additions.words_before(frame, taint)) is None:
            is_unclear = any(programs.takes_value(role, text) for text in texts)
        elif all(programs.takes_value(role, _spelling(word)) for word in before):
            continue
        else:
            is_unclear = any(text in ENDS for text in texts)
        yield Reached((taint,), _minor(role), _UNORDERED if is_unclear else "")


def _in_line(frame: Frame, line: Value) -> Iterator[Reached]:
    frame.need(line, Need.TEXT)
    roles = [
        role for atom in line.atoms for role in frame.library.programs.operands_in(pattern_of(atom) or "")
    ]
    if line.taints and roles:
        taints = placement.placed_in(frame.library, line.taints, placement.COMMAND_LINE)
        yield Reached(taints, _minor(max(roles, key=lambda role: role.is_harmful)))


def _minor(role: Role) -> str:
    if role.is_harmful:
        return ""
    if not role.reader:
        return "the program is not known"
    return f"no option of `{role.reader}` is known to run code or write files"


def _words(frame: Frame, command: HeapObject) -> Iterator[tuple[Value, Role, bool]]:
    """Each with its role, and whether its position is known."""
    for word in (*command.fields.values(), command.rest):
        frame.need(word, Need.LITERAL | Need.TEXT | Need.ALWAYS)
    known = max([key + 1 for key in command.fields if type(key) is int], default=0)
    further = _FURTHER_WORDS if command.length is None else 0
    words = [objects.read(frame, command, position) for position in range(known + further)]
    roles = frame.library.programs.roles([*map(_spelling, words[:known]), *[HOLE] * further])
    for position, (word, role) in enumerate(zip(words, roles, strict=True)):
        yield word, role, position < known


def _spelling(word: Value) -> str:
    """Of several, the one that shields most of what follows."""
    texts = ["python" if atom == _INTERPRETER else pattern_of(atom) or HOLE for atom in word.atoms]
    return max(texts, key=lambda text: (text in ENDS, text.startswith("-"), text != HOLE), default=HOLE)


def _command(frame: Frame, words: Arguments) -> Value:
    length = None if words.more else len(words.positional)
    return frame.new(
        HeapObject(LIST, dict(enumerate(words.positional)), words.more or NOTHING, length=length)
    )


def _subscripts(frame: Frame) -> list[Value]:
    """The words of `local["git"]["log", name]()`, as Plumbum spells a command."""
    code, words = frame.body.instructions, list[Value]()
    called = code[code[frame.index].args[0]]
    while called.op is Op.ITEM:
        words.insert(0, frame.read(called.args[1]))
        called = code[called.args[0]]
    if called.name == "local" or called.value == "local":
        return words
    is_named = called.op in (Op.GLOBAL, Op.ATTRIBUTE, Op.IMPORT)
    return [constant(str(called.value or called.name) if is_named else HOLE), *words]
