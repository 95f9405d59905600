"""Commands of known programs that run nothing else, with input only as an argument of one that only reads."""

import re
import shlex

from lsp_server.engine.refute.proofs.contexts import addresses
from lsp_server.engine.refute.proofs.domain import (
    NUMBERS,
    Hole,
    Known,
    OwnPath,
    Sequence,
    Symbol,
    Text,
    Unknown,
    as_text,
    exact,
    has_hole,
    is_literal,
    options_of,
)
from lsp_server.engine.refute.proofs.paths import is_path
from lsp_server.engine.refute.proofs.rows import allow_lists
from lsp_server.engine.resolve.symbols import Lib

_PLAIN = rf"[\w./:=,+@{NUMBERS}{Hole.WORD}-]"
_WORD = rf"""(?:{_PLAIN}|'[\w ./:=,+@-]*'|"[\w ./:=,+@-]*")+"""
_SIMPLE_COMMAND = re.compile(rf" *((?>{_WORD})(?: +(?!2>)(?>{_WORD}))*)(?: +(?:2?> ?/dev/null|2>&1))* *")
_SEPARATOR = re.compile(r"&&|\|\|?|;")
_SYSTEM_FOLDER = re.compile(r"^(/usr(/local)?)?/s?bin/")
_NUMBER = re.compile(f"-?[{NUMBERS}]")
_INTERPRETER = re.compile(r"python(3(\.\d+)?)?")

Word = frozenset[str]
"""The patterns that one argument may have."""


def script(pattern: str) -> str:
    """What keeps a shell's text from being recognised as safe. Empty if nothing does."""
    for part in _SEPARATOR.split(pattern):
        command = _SIMPLE_COMMAND.fullmatch(part)
        if command is None:
            return "the command has syntax that is not recognised as safe"
        if reason := _program([frozenset({word}) for word in shlex.split(command[1])], frozenset()):
            return reason
    return ""


def argument_list(arguments: Sequence) -> str:
    words = []
    for value in (*arguments.items, *([arguments.rest] if arguments.rest else [])):
        text = _word(value)
        if not isinstance(text, Text):
            return text.reason
        if text.repeated:
            return "the argument is not a plain word"
        words.append(text.patterns)
    if not arguments.items:
        return "the program is not known"
    return _program(words[: len(arguments.items)], words[-1] if arguments.rest else frozenset())


def _word(value: Known) -> Text | Unknown:
    if isinstance(value, OwnPath) and is_path(value):
        return as_text(exact(f"./{value.path}"))
    return Text(frozenset({"python"})) if value == Symbol(Lib("sys.executable")) else as_text(value)


def means_the_same_to_a_shell(arguments: Sequence) -> bool:
    """With `shell=True`, Windows joins the words into one line, and POSIX runs the first word alone."""
    words = [str(option.value) for value in arguments.items for option in options_of(value)]
    names = [_SYSTEM_FOLDER.sub("", word) for word in words]
    # Without arguments, these run their standard input.
    if any(name in allow_lists().command.shells or _INTERPRETER.fullmatch(name) for name in names):
        return False
    return is_literal(arguments) and all(re.fullmatch(r"[\w./:=-]+", word) for word in words)


def _program(words: list[Word], further: Word) -> str:
    """Any number of `further` arguments follow the words."""
    allowed = allow_lists().command
    arguments = words[1:]
    with_input = [*filter(has_hole, further.union(*arguments))]
    for program in sorted(words[0]):
        name = _SYSTEM_FOLDER.sub("", program)
        if has_hole(name):
            return "input chooses the program"
        if name in allowed.readers:
            is_safe = all(_NUMBER.fullmatch(one) or not addresses.path(one) for one in with_input)
        else:
            is_safe = not with_input and _runs_nothing(name, arguments, further)
        if not is_safe:
            return f"`{name}` is not known to be harmless with these arguments"
    return ""


def _runs_nothing(name: str, arguments: list[Word], further: Word) -> bool:
    allowed = allow_lists().command
    if name in allowed.shells and len(arguments) == 2 and arguments[0] <= {"-c", "/c"} and not further:
        return not any(map(script, arguments[1]))
    if _INTERPRETER.fullmatch(name):
        return _starts(arguments, frozenset({"-m"}), allowed.python_modules)
    if name == "git":
        return _starts(arguments, allowed.git) or _starts(arguments, frozenset({"--no-pager"}), allowed.git)
    return name in allowed.others


def _starts(arguments: list[Word], *wanted: Word) -> bool:
    return len(arguments) >= len(wanted) and all(a <= b for a, b in zip(arguments, wanted, strict=False))
