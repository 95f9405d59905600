"""Secrets that the name beside them gives away."""

import re
from collections.abc import Iterator
from itertools import takewhile

from lsp_server.redaction import entries
from lsp_server.redaction.names import STEMS, Hint, Name, hint_of
from lsp_server.redaction.syntax import (
    LITERAL,
    LOOK_BACK,
    Expression,
    Range,
    Syntax,
    Text,
    content_of,
    end_of,
)
from lsp_server.redaction.tables import under_heading
from lsp_server.redaction.values import defaults_among, keyword_of, pair_in, secrets_of

_LONGEST_NAME = 80
_NAME = re.compile(rf"[\w-]{{0,{_LONGEST_NAME}}}")
_SIGN = re.compile(
    r"""(?:\\?["'`])?[ \t]{0,80}+\)?\]?(?:\[\d*\]|string|\[\]byte|\.(?:strip|lower)\(\))?"""
    r"(?:[ \t]*:[ \t]*[\w.&'\[\]|, ]{1,60}?[ \t]=(?![=>])|:[\w.]{1,40}=(?=[\"'])"
    r"|\s{0,80}+(?P<test>[=!]==?|(?:not[ ])?in(?=\s*[(\[{])|\.equals\()"
    r"""|[ \t]*(?:=>|:=|<-|(?:\?|\+|\|\||\?\?)?=|:(?!:)|(?:\|\||\?\?|or)(?=\s*["'])))"""
)
_TEST = re.compile(r"""["'](?:\s*[=!]=|\.equals)""")
_TESTED_FIRST = re.compile(rf"""{LITERAL.pattern}(?:\s*[=!]==?\s*|\.equals\()[\w.\["'(]*$""")
_TESTED_RESULT = re.compile(r"[^\n]{0,80}?\) [=!]=")
_ENDS_OPERAND = frozenset({"and", "or", ":", "&", "|", "?", "{"})
_TARGETS = re.compile(r"[ \t]*\(?(?>[\w.]++, *)++[\w.]+,?\)?[ \t]+=(?!=)")
_TYPED_INTO = re.compile(r"""["'\]]{1,3}\)\.(?:send_?[kK]eys|fill|type)\(""")
_NEXT_ARGUMENT = re.compile(r"""["']\s*,""")
_TAKES_NAME_AND_VALUE = re.compile(
    r"(?i)(?:\b(?:get|set|put|add|with)\w*|env\w*|config|define|header|pop|fetch|str|item)"
    r"""\(\s*(?:[\w.]+,\s*|["'][\w .-]+["'],\s*)?["'][\w.-]*$"""
)
_NAME_FIELD = re.compile(
    r"""(?i)\b(?:name|key|id|variable|ParameterKey)["']?[ \t]*[:=]?[ \t]*["']?[\w./:-]*$"""
)
_VALUE_FIELD = re.compile(
    r"""(?i)["']?[ \t]*[,{]?"""
    r"""(?:\s*(?:type|description|sensitive)\b["']?[ \t]*[:=](?>"[^"\n]*+"|[^\n",])*+,?){0,3}"""
    r"""(?:\s*#.*){0,3}\s*["']?(?P<field>(?:Parameter)?value|default)(?=["']?[ \t]*[:=])"""
)
_VALUE_FIELD_BEFORE = re.compile(
    r"""(?i)(?:- +|[{<]\w*\s*)["']?(?P<field>value)(?=["']?[ \t]*[:=][^\n{}<>]*(?:\n[^\n{}<>-]*)?\Z)"""
)


def named_secrets(text: Text) -> Iterator[Range]:
    last = (0, 0)
    for name in _names(text):
        # Searching a secret for more secrets would take quadratic time.
        if not last[0] <= name.start < last[1]:
            for last in _beside(text, name):
                yield last


def _beside(text: Text, name: Name) -> Iterator[Range]:
    if _TEST.search(name.before[-60:]) and (tested := _TESTED_FIRST.search(name.before)):
        offset, (first, last) = name.start - len(name.before), content_of(tested)
        yield from _as_tested(name).secret_at(text.text, (offset + first, offset + last))
    if name.before.endswith("${"):
        yield from entries.shell_default(text, name)
    elif (unpacked := _unpacked(text, name)) is not None:
        yield from secrets_of(text.resolved(unpacked), name.text, name.hint)
    elif sign := _SIGN.match(text.text, name.end):
        yield from _assigned(text, name, sign)
    else:
        yield from _unassigned(text, name)


def _names(text: Text) -> Iterator[Name]:
    lowered, stems = text.lowered, []
    for stem in STEMS:
        at = lowered.find(stem)
        while at >= 0:
            stems.append(at)
            at = lowered.find(stem, at + len(stem))
    end = 0
    for at in sorted(stems):
        if at >= end:
            end = end_of(_NAME, lowered, at)
            start = at - end_of(_NAME, lowered[max(at - _LONGEST_NAME, 0) : at][::-1], 0)
            if hint := hint_of(word := text.text[start:end]):
                yield Name(word, start, end, hint, text.line_before(start))


def _assigned(text: Text, name: Name, sign: re.Match[str]) -> Iterator[Range]:
    quoted = text.quoted_around(sign.end() - 1)
    if quoted or text.syntax is not Syntax.CODE:
        yield from entries.after_sign(text, name, sign, quoted[1] if quoted else len(text.text))
        return
    if sign[0] == ":" and text.text.startswith("\n", sign.end()):
        return  # The end of an `if`.
    value = text.expression_at(sign.end())
    if sign[0].endswith(":=") and value and (test := _TESTED_RESULT.match(text.text, value[-1].span[0])):
        yield from secrets_of(text.expression_at(test.end())[:1], "", _as_tested(name).hint)
    if sign["test"]:
        operand = list(takewhile(lambda token: token.members or token.word not in _ENDS_OPERAND, value))
        yield from secrets_of(operand, "", _as_tested(name).hint)
        yield from secrets_of(operand, name.text, name.hint) if "passw" in name.text.lower() else ()
    elif name.text.lower().endswith(("auth", "credentials", "creds", "login")) and (pair := pair_in(value)):
        yield from secrets_of(text.resolved(pair[1]), "", Hint.STRONG)
    else:
        yield from secrets_of(text.resolved(value), name.text, name.hint)


def _unassigned(text: Text, name: Name) -> Iterator[Range]:
    if typed := _TYPED_INTO.match(text.text, name.end):
        yield from secrets_of(text.expression_at(typed.end()), "", name.hint)
    if comma := _NEXT_ARGUMENT.match(text.text, name.end):
        yield from _next_argument(text, name, comma.end())
    quoted = text.quoted_around(name.start)
    if quoted or text.syntax is not Syntax.CODE:
        yield from _value_field(text, name) if _NAME_FIELD.search(name.before[-120:]) else ()
        yield from entries.in_element(text, name)
        yield from under_heading(text, name) if text.syntax is Syntax.TEXT else ()
        yield from entries.in_column(text, name, quoted[1] if quoted else len(text.text))
        yield from entries.after_space(text, name, quoted[1] if quoted else len(text.text))


def _next_argument(text: Text, name: Name, offset: int) -> Iterator[Range]:
    """As in `getenv("PASSWORD", ...)`, `["--password", ...]` and `option("--password", default=...)`."""
    before = text.text[max(0, name.start - 120) : name.start]
    takes_value = name.text.startswith("--") or bool(_TAKES_NAME_AND_VALUE.search(before))
    if not takes_value and before[-2:-1] != "(":
        return
    arguments = text.arguments_at(offset)
    for default in defaults_among(arguments):
        yield from secrets_of(default, "", name.hint)
    if arguments and not keyword_of(arguments[0])[0]:
        first = arguments[0][0].text
        is_other_name = first.startswith("-") or (first.isidentifier() and hint_of(first))
        yield from secrets_of(arguments[0], "", name.if_sure(takes_value and not is_other_name).hint)


def _value_field(text: Text, name: Name) -> Iterator[Range]:
    """The `value` of a record whose `name` is a secret's, as in Kubernetes and in XML."""
    found = _VALUE_FIELD.match(text.text, name.end, name.end + LOOK_BACK) or _VALUE_FIELD_BEFORE.search(
        text.text, max(0, name.start - LOOK_BACK), name.start
    )
    if found and (sign := _SIGN.match(text.text, found.end())):
        start = found.start("field")
        yield from _assigned(text, name._replace(start=start, before=text.line_before(start)), sign)


def _unpacked(text: Text, name: Name) -> Expression | None:
    """What `user, password = ...` gives to this name."""
    if "," not in name.before and not text.text.startswith(",", name.end):
        return None
    targets = _TARGETS.match(text.text, name.start - len(name.before), name.end + LOOK_BACK)
    if not targets or targets.end() < name.end:
        return None
    values = text.expressions_at(targets.end())
    if len(values) == 1 and len(values[0]) == 1:
        values = values[0][0].members or []
    index = name.before.count(",")
    return values[index] if index < len(values) > 1 else []


def _as_tested(name: Name) -> Name:
    """Parsers compare their tokens with words all the time."""
    return name.if_sure(name.text.lower() not in ("key", "token", "pwd"))
