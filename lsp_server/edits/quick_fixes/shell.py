"""Quoting the input in a command for a POSIX shell."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from lsp_server.edits.quick_fixes.programs import PROGRAMS, KnownProgram
from lsp_server.edits.quick_fixes.site import Rewrite, SinkCall, TextEdit, Unsupported
from lsp_server.edits.quick_fixes.strings import Hole, Part, called
from lsp_server.edits.quick_fixes.templates import Reading, Splice, Template
from lsp_server.edits.quick_fixes.values import INPUT, NUMBER, UNKNOWN

_ALWAYS_A_SHELL = re.compile(
    r"os\.(system|popen)|subprocess\.get(status)?output|asyncio\.(subprocess\.)?create_subprocess_shell"
)
_A_SHELL_IF_ASKED = re.compile(r"subprocess\.(run|call|check_call|check_output|Popen)")

# Expansions, escapes, comments, groups and here-documents match nothing.
_PLAIN = rf"\w@%+=:,./{INPUT}{NUMBER}-"
_QUOTED = r"""'[^']*'|"[^"$`\\]*\""""
_TOKEN = re.compile(
    rf"[ \t]+|(?P<separator>&&|\|\|?|;)|(?P<duplication>\d?>&\d(?![^\s;|]))|(?P<redirection>\d?(?:>>?|<))"
    rf"|(?P<word>(?:[*?~{_PLAIN}]|{_QUOTED})+)"
)
# Any other file that is written could be a script or a setting.
_NEVER_RUN = re.compile(r"""/dev/null|.*\.(log|txt|out|csv|gz)["']?""")
# What the program's own text may be, by the quote around it, to mean the same once `shlex.quote` has it.
_INERT = {"": re.compile(f"[{_PLAIN}]+"), "'": re.compile("[^']*"), '"': re.compile(r'[^"$`\\]*')}


class _Word(NamedTuple):
    start: int
    text: str

    @property
    def unquoted(self) -> str:
        return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], self.text)


class _Input(NamedTuple):
    item: int
    """Its index among the template's items."""
    quote: str
    """The quote that is open there."""


class _Plan(NamedTuple):
    inputs: list[_Input]
    ends_of_options: list[int]
    """The items before which `--` must go."""


def quote_values(site: SinkCall) -> Rewrite:
    if sys.platform == "win32" or not site.call.args or not _uses_the_shell(site):
        raise Unsupported
    template = Template(site, site.call.args[0])
    plan = template.agreed(partial(_plan, template))
    if not plan.inputs:
        raise Unsupported

    def edits(inputs: Sequence[_Input]) -> tuple[TextEdit, ...]:
        splices = [Splice(index, index, ["-- "]) for index in plan.ends_of_options]
        command = template.spliced([*splices, *_quotings(template, inputs)])
        return (*site.importing("shlex", template.expression), site.replace(template.expression, command))

    return Rewrite(
        f"Quote the value{'s' * (len(plan.inputs) > 1)} with shlex.quote",
        edits(plan.inputs),
        partial=tuple(edits([one for one in plan.inputs if one != spared]) for spared in plan.inputs),
    )


def _uses_the_shell(site: SinkCall) -> bool:
    keywords = {keyword.arg: keyword.value for keyword in site.call.keywords}
    if keywords.keys() & {None, "executable"}:
        return False
    is_asked = isinstance(shell := keywords.get("shell"), ast.Constant) and shell.value is True
    if is_asked and len(site.call.args) == 1:
        return bool(_A_SHELL_IF_ASKED.fullmatch(site.callee))
    return bool(_ALWAYS_A_SHELL.fullmatch(site.callee))


def _plan(template: Template, reading: Reading) -> _Plan:
    plan = _Plan([], [])
    for words in _commands(reading.text):
        inputs = [one for word in words for one in _inputs(template, reading, word)]
        plan.inputs.extend(inputs)
        name, *arguments = words
        program = re.sub(r"^(/usr)?/bin/", "", name.text)
        # Its options change only how it prints, and it would print `--`.
        if program == "echo" or (program == "cd" and not inputs):
            continue
        # Any other command of the line could run what this one prints or writes.
        if program not in PROGRAMS:
            raise Unsupported
        if inputs and (first := _before_operands(template, reading, PROGRAMS[program], arguments)):
            plan.ends_of_options.append(
                template.extent(reading, first.start, first.start + len(first.text))[0]
            )
    return plan


def _commands(line: str) -> Iterator[list[_Word]]:
    """The words of each simple command, without its redirections."""
    tokens = list(_TOKEN.finditer(line))
    if "".join(token[0] for token in tokens) != line or UNKNOWN in line:
        raise Unsupported
    commands: list[list[_Word]] = [[]]
    redirection = ""
    for token in (token for token in tokens if token.lastgroup):
        if redirection and (token.lastgroup != "word" or INPUT in token[0]):
            raise Unsupported
        if ">" in redirection and not _NEVER_RUN.fullmatch(token[0]):
            raise Unsupported
        if token.lastgroup == "separator":
            commands.append([])
        elif token.lastgroup == "word" and not redirection:
            commands[-1].append(_Word(token.start(), token[0]))
        redirection = token[0] if token.lastgroup == "redirection" else ""
    return filter(None, commands)


def _inputs(template: Template, reading: Reading, word: _Word) -> Iterator[_Input]:
    quote = ""
    for offset, character in enumerate(word.text, word.start):
        if character in "'\"" and quote in ("", character):
            quote = "" if quote else character
        elif character == INPUT:
            index = reading.origins[offset]
            # The program's own alternatives, such as a default, must be one word and no option.
            texts = template.input_at(index)[1].texts
            if not all(_INERT[quote].fullmatch(text) and not text.startswith("-") for text in texts):
                raise Unsupported
            yield _Input(index, quote)


def _before_operands(
    template: Template, reading: Reading, program: KnownProgram, arguments: Sequence[_Word]
) -> _Word | None:
    """The first operand, if input could pass for an option unless `--` comes before it."""

    def may_be_option(word: _Word) -> bool:
        if not word.unquoted.startswith(INPUT):
            return INPUT in word.text and word.text.startswith(("*", "?"))
        _, value = template.input_at(reading.origins[word.start + word.text.index(INPUT)])
        return any(text[:1] in ("", INPUT, NUMBER) for text in value.texts) or not value.texts

    words = list(arguments)
    while words and words[0].unquoted.startswith("-") and words[0].unquoted != "-":
        option = words.pop(0).unquoted
        if option == "--":
            return None
        rest = option[1:].lstrip(program.flags)
        if INPUT in option or (rest and rest[0] not in program.valued):
            raise Unsupported
        if len(rest) == 1:
            del words[:1]
    # GNU programs also read options that follow an operand, and `--` would end that.
    if any(word.unquoted.startswith("-") and word.unquoted != "-" for word in words):
        raise Unsupported
    return words[0] if any(map(may_be_option, words)) else None


def _quotings(template: Template, inputs: Sequence[_Input]) -> Iterator[Splice]:
    """`shlex.quote` protects nothing inside other quotes, so these are closed before it and opened after."""
    items, end = template.items, 0
    for index, quote in inputs:
        hole, _ = template.input_at(index)
        quoted = Hole(called("shlex.quote", template.as_text(hole)), "+" if hole.joining == "+" else "format")
        opens = bool(quote) and index > end and items[index - 1] == quote
        closes = bool(quote) and items[index + 1 : index + 2] == [quote]
        parts: list[Part] = [*quote * (not opens), quoted, *quote * (not closes)]
        end = index + 1 + closes
        yield Splice(index - opens, end, parts)
