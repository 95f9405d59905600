"""The words of a command: which of them are run, and which the program may take for options."""

from collections.abc import Iterator
from itertools import islice, product

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.models.programs import ENDS, Role
from lsp_server.engine.models.rows import Sink
from lsp_server.engine.resolve.symbols import Lib
from lsp_server.engine.resolve.written import name_of
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import LIST, SEQUENCES, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import Taints
from lsp_server.engine.taint.domain.values import NOTHING, UNKNOWN, Value, constant, pattern_of
from lsp_server.engine.taint.library import additions
from lsp_server.engine.taint.library.reached import Reached
from lsp_server.engine.taint.python import containers, objects, placement, strings

_FURTHER_WORDS = 3
"""So many stand for the words of unknown position. That is past the operands of any launcher."""
_LONGEST_CHAIN = 8
_MOST_READINGS = 64
_ABOUT_A_PROGRAM = ("", "bin", "binary", "cmd", "command", "exe", "executable", "get", "location", "path")
_GENERIC_NAMES = {"shell": "sh", "interpreter": "python"}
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
    return list_of(frame, Arguments(words, more=arguments.more))


def list_of(frame: Frame, words: Arguments) -> Value:
    length = None if words.more else len(words.positional)
    return frame.new(
        HeapObject(LIST, dict(enumerate(words.positional)), words.more or NOTHING, length=length)
    )


def executed(frame: Frame, command: Value) -> Taints:
    """The program, and a script or a command that it runs in turn."""
    found = frame.deep_taints(containers.item(frame, command, constant(0)))
    for obj in frame.pointees(command):
        for word, kinds in _possible_kinds(frame, obj):
            found += _run_in(frame, word, kinds)
    return found


def _run_in(frame: Frame, word: Value, kinds: set[str]) -> Taints:
    if kinds & {"program", "script"}:
        return frame.deep_taints(word)
    if "shell word" in kinds:
        return placement.placed_in(frame.library, frame.deep_taints(word), "argument")
    return ()


def options(frame: Frame, sink: Sink, command: Value) -> Iterator[Reached]:
    """What may be taken for an option, and what a program runs that is known only by its name."""
    lists = [obj for obj in frame.pointees(command) if obj.kind in SEQUENCES]
    if sink.part == "whole" and not lists:
        yield from _in_line(frame, command)
    for obj in lists if sink.part != "whole" else ():
        named = _named_program(frame) if _spelling(obj.fields.get(0, UNKNOWN)) == HOLE else ""
        guess = (
            Assumption.GUESSED_SINK.that(f"the program is `{named}`, as its name suggests") if named else ""
        )
        for position, (word, role, is_placed) in enumerate(_words(frame, obj, named)):
            if named and position and role.kind in ("program", "script", "shell word"):
                yield Reached(_run_in(frame, word, {role.kind}), doubt=guess, is_run=True)
            elif role.kind == "script":
                yield from _in_line(frame, word)
            elif role.kind != "operand" or strings.met_by_type(frame, word) & frame.library.placed["options"]:
                continue
            elif is_placed:
                yield Reached(frame.deep_taints(word), _minor(role), guess)
            else:
                yield from _among_unordered(frame, word, role, guess)


def _among_unordered(frame: Frame, words: Value, role: Role, guess: str) -> Iterator[Reached]:
    programs, texts = frame.library.programs, [pattern_of(atom) or HOLE for atom in words.atoms]
    for taint in frame.deep_taints(words):
        if (before := additions.words_before(frame, taint)) is None:
            is_unclear = any(programs.takes_value(role, text) for text in texts)
        elif all(programs.takes_value(role, _spelling(word)) for word in before):
            continue
        else:
            is_unclear = any(text in ENDS for text in texts)
        yield Reached((taint,), _minor(role), _UNORDERED if is_unclear else guess)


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


def _words(frame: Frame, command: HeapObject, program: str) -> Iterator[tuple[Value, Role, bool]]:
    """Each with its role in the first reading, and whether its position is known."""
    placed, further = _listed(frame, command)
    roles = next(_readings(frame, placed, further, program))
    for position, (word, role) in enumerate(zip([*placed, *further], roles, strict=True)):
        yield word, role, position < len(placed)


def _possible_kinds(frame: Frame, command: HeapObject) -> Iterator[tuple[Value, set[str]]]:
    """Each word with its roles in every reading, since branches may pick the shell."""
    placed, further = _listed(frame, command)
    readings = islice(_readings(frame, placed, further), _MOST_READINGS)
    for word, *roles in zip([*placed, *further], *readings, strict=True):
        yield word, {role.kind for role in roles}


def _readings(
    frame: Frame, placed: list[Value], further: list[Value], program: str = ""
) -> Iterator[list[Role]]:
    """The roles of the words, for each choice of their spellings."""
    for spelled in product(*map(_spellings, placed), *[[HOLE]] * len(further)):
        yield frame.library.programs.roles([program, *spelled[1:]] if program else spelled)


def _listed(frame: Frame, command: HeapObject) -> tuple[list[Value], list[Value]]:
    """The words whose position is known, and those that stand for the rest."""
    for word in (*command.fields.values(), command.rest):
        frame.need(word, Need.LITERAL | Need.TEXT | Need.ALWAYS)
    known = max([key + 1 for key in command.fields if type(key) is int], default=0)
    further = _FURTHER_WORDS if command.length is None else 0
    words = [objects.read(frame, command, position) for position in range(known + further)]
    return words[:known], words[known:]


def _named_program(frame: Frame) -> str:
    """As in `[settings.GIT_BINARY, ...]` or `[shutil.which("git"), ...]`."""
    code = frame.body.instructions
    first = next(iter(code[frame.index].args[1:]), frame.index)
    for _ in range(_LONGEST_CHAIN):
        if code[first].op in (Op.BUILD, Op.BINARY, Op.PHI) and code[first].args:
            first = code[first].args[0]
    last = code[code[first].args[-1]].value if code[first].args else None
    written = last if isinstance(last, str) else name_of(frame.body, first)
    words = [word for word in written.lower().split("_") if word not in _ABOUT_A_PROGRAM]
    name = _GENERIC_NAMES.get(words[0], words[0]) if len(words) == 1 else ""
    return name if frame.library.programs.can_run_code(name) else ""


def _spelling(word: Value) -> str:
    return _spellings(word)[0]


def _spellings(word: Value) -> list[str]:
    """First the one that shields most of what follows."""
    texts = {"python" if atom == _INTERPRETER else pattern_of(atom) or HOLE for atom in word.atoms} or {HOLE}
    return sorted(texts, key=lambda text: (text not in ENDS, not text.startswith("-"), text == HOLE, text))
