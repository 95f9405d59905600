"""Values that need no quotes: in configuration, scripts, markup and prose, or inside a string of code."""

import re
from collections.abc import Iterator

from lsp_server.redaction.names import Hint, Name, hint_of, is_placeholder, looks_chosen, looks_secret
from lsp_server.redaction.syntax import LITERAL, LOOK_BACK, Range, Syntax, Text, content_of, end_of
from lsp_server.redaction.values import names_an_owner, pair_in, secrets_of

_SPACE = re.compile(r"[ \t]*")
_STARTS_ENTRY = re.compile(r"""[ \t]*(?:[#;][ \t]*)?(?:- +)?(?:export +)?["']?[\w./:@\[\]-]*""")
_TAG_OR_ANCHOR = re.compile(r"(?:(?:!!\w+|&[\w-]+)[ \t]+(?=\S))*")
_ESCAPED_LITERAL = re.compile(r"""\\(["'])(?P<value>[^\n]{1,512}?)\\\1""")
_REST_OF_LINE = re.compile(r"(?:[^\n#]|(?<!\s)#){1,16384}")
_BARE_WORD = re.compile(r"""(?:[^\s"'`&;\\]|[&;](?![\w ]{1,40}=|[\s&"']|$)){1,4096}""")
_REFERENCE = re.compile(r"[:@*$][A-Za-z_]+|[$%{<(\[].*|![A-Za-z]+ .*|&[\w-]+|[\w.]+[(\[].*|\w+(?:\.\w+)+,?|~")
_OPTION_LIST = re.compile(r"(?:\w=[^\s,()]*[ ;&]|[?;])[\w.]*$")
_BLOCK = re.compile(r"(?:[|>][-+\d]{0,2})?[ \t]*(?:#.*)?(?=\n)")
_BLOCK_LINE = re.compile(r"\n+(?P<indent>[ \t]*)(?P<dash>- +)?(?P<value>[^\n]+)")
_ROWS = re.compile(r"""(?i)[\w\s,"`]{0,400}+\)\s*values\s*""")
_MOST_ROWS = 200
_MEMBER = re.compile(r"""([\w.@-]+): +["']?(?P<value>[^\s"']+)["']?""")
_VARIABLE = re.compile(r"\$\{[\w.]+(?=[:-])")
_SHELL_DEFAULT = re.compile(r"(?::[-=]?|-)(?P<value>[^{}\n?][^{}\n]*)\}")
_SPACED_WORD = re.compile(
    r"(?:\n *-(?= ))?[ \t]+(?P<says>(?:is set to|is|was|to):?[ \t]+)?(?P<value>[^\s=-]\S{0,511})"
)
_DIRECTIVE = re.compile(
    r"(?i)(?:\s*(?:ENV|ARG|setenv|setx?(?: -\w+)*|\w+_header|#\s*define)"
    r"|.*\b(?:login \S+|config(?:ure)? set))"
    r"\s+[\w.:/-]*"
)
_NEXT_WORD = re.compile(r" [a-z]+\b")
_ELEMENT_START = re.compile(
    r"""<(?:\w+:|key>|[\w-]*name>|(?!label|a |span|div|button|td)\w+ (?:name|key)=["'])?[\w.]*$"""
)
_ELEMENT_TEXT = re.compile(
    r"""(?:["' ][^<>\n]{0,80})?(?:>\s*<value|</key>\s*<string|</[\w-]*name>\s*<[\w-]*value)?>"""
    r"\s*+(?:<!\[CDATA\[)?(?P<value>[^<>\n]+?)(?:\]\]>)?\s{0,80}</"
)


def after_sign(text: Text, name: Name, sign: re.Match[str], limit: int) -> Iterator[Range]:
    """As in `password: x` and `password=x`."""
    string, start = text.text, end_of(_SPACE, text.text, sign.end())
    starts_line = bool(_STARTS_ENTRY.fullmatch(name.before))
    is_setting = starts_line and text.syntax is Syntax.CONFIGURATION
    start = end_of(_TAG_OR_ANCHOR, string, start) if is_setting else start
    if escaped := _ESCAPED_LITERAL.match(string, start, limit):
        yield from name.secret_at(string, escaped.span("value"))
    elif (literal := LITERAL.match(string, start, limit)) or string.startswith(("(", "["), start, limit):
        if not (literal and _ends_a_string(literal, name.before + string[name.start : start])):
            if literal and (variable := _VARIABLE.match(string, content_of(literal)[0])):
                yield from shell_default(text, name._replace(end=variable.end()))
            value = text.expression_at(start, limit)[:1]
            yield from secrets_of((pair_in(value) or [value])[-1], name.text, name.hint)
    elif sign["test"]:
        return
    elif starts_line and (block := _BLOCK.match(string, start, limit)):
        if is_setting or block[0].startswith(("|", ">")):
            yield from _block(string, name, block, limit)
    elif is_setting and name.before.endswith(("'", '"')) == sign[0].startswith(("'", '"')):
        line = _REST_OF_LINE.match(string, start, limit)
        if line and (variable := _VARIABLE.match(line[0])):
            yield from shell_default(text, name._replace(end=start + variable.end()))
        elif line and not _is_reference(line[0].rstrip()):
            yield from name.secret_at(string, (start, start + len(line[0].rstrip())))
    elif word := _BARE_WORD.match(string, start, limit):
        fills_line = (
            starts_line and text.syntax is Syntax.TEXT and string[word.end() : word.end() + 1] in "\n"
        )
        yield from _bare_word(
            text, name, word, is_tight=fills_line or (sign[0] == "=" and start == sign.end())
        )


def after_space(text: Text, name: Name, limit: int) -> Iterator[Range]:
    """As in `--password x`, `ENV PASSWORD x`, `requirepass x` and `the password is x`."""
    string = text.text
    word = _SPACED_WORD.match(string, name.end, limit)
    if not word or (word[0][0] == "\n" and not name.text.startswith("--")):
        return
    is_setting = text.syntax is Syntax.CONFIGURATION and not name.before.strip()
    is_flag = name.text.startswith("-") and not word["value"].isupper()
    is_sure = is_setting or is_flag or bool(_DIRECTIVE.fullmatch(name.before))
    if not is_sure and name.text == "pass":
        return
    if literal := LITERAL.match(string, word.start("value"), limit):
        is_value = literal["quote"] != "`" and not _ends_a_string(literal, name.before)
        content = string[slice(*content_of(literal))]
        is_in_markdown = literal["quote"] == "`" and name.hint is Hint.STRONG and name.text != "Pass"
        if is_value or word["says"] or is_in_markdown:
            is_sure = is_value and (is_sure or bool(word["says"]) or name.text == "PASSWORD")
            yield from name.if_sure(is_sure or looks_chosen(content)).secret_at(string, content_of(literal))
    elif is_sure or word["says"] or (name.hint is Hint.STRONG and not re.match(r"\w+=\w", word["value"])):
        value = word["value"].rstrip("\"'`,;.)")
        is_prose = text.syntax is Syntax.CODE and _NEXT_WORD.match(string, word.end())
        is_sure = is_sure and not is_prose and not _is_reference(value)
        yield from name.if_sure(is_sure or looks_chosen(value)).secret_at(
            string, (word.start("value"), word.start("value") + len(value))
        )


def in_element(text: Text, name: Name) -> Iterator[Range]:
    """As in `<password>x</password>`."""
    if "<" in name.before and _ELEMENT_START.search(name.before):
        element = _ELEMENT_TEXT.match(text.text, name.end, name.end + 10 * LOOK_BACK)
        yield from name.secret_at(text.text, element.span("value")) if element else ()


def in_column(text: Text, name: Name, limit: int) -> Iterator[Range]:
    """As in `INSERT INTO users (name, password) VALUES ('ada', 'x')`."""
    if "into " in name.before.lower() and (rows := _ROWS.match(text.text, name.end, limit)):
        column = name.before.rpartition("(")[2].count(",")
        for row in text.expressions_at(rows.end(), limit, _MOST_ROWS):
            cells = (row[0].members or []) if row else []
            yield from secrets_of(cells[column], "", name.hint) if column < len(cells) else ()


def shell_default(text: Text, name: Name) -> Iterator[Range]:
    """As in `${PASSWORD:-x}`."""
    if default := _SHELL_DEFAULT.match(text.text, name.end, name.end + LOOK_BACK):
        yield from name.secret_at(text.text, default.span("value"))


def _bare_word(text: Text, name: Name, word: re.Match[str], *, is_tight: bool) -> Iterator[Range]:
    is_code = text.syntax is Syntax.CODE
    value = word[0] if is_tight and not is_code else word[0].rstrip(",.")
    value = value.rstrip("}])") if re.search(r"[{\[(]", name.before) else value
    is_in_call = name.before.count("(") > name.before.count(")") or word[0].endswith((",", ")"))
    # A connection string, a URL's query and a command line hold values. Code in a docstring holds variables.
    is_option = name.text.isupper() or name.text.startswith("-") or bool(_OPTION_LIST.search(name.before))
    is_sure = is_tight and (is_option or not (is_code or is_in_call))
    is_variable = value.isidentifier() and bool(hint_of(value)) and not is_option
    if not _is_reference(value) and not (_REFERENCE.fullmatch(value) and re.search(r"[({\[]", value)):
        span = word.start(), word.start() + len(value)
        is_sure = is_sure or (not is_tight and not is_in_call and looks_chosen(value))
        yield from name.if_sure(is_sure and not is_variable).secret_at(text.text, span)


def _block(string: str, name: Name, header: re.Match[str], limit: int) -> Iterator[Range]:
    """A YAML block, a list, or a value that stands alone on the next line."""
    indent = len(name.before) - len(name.before.lstrip(" \t-"))
    is_scalar, position = header[0].startswith(("|", ">")), header.end()
    lines: list[Range] = []
    limit = limit if is_scalar else min(limit, position + 20 * LOOK_BACK)
    while line := _BLOCK_LINE.match(string, position, limit):
        is_listed = bool(line["dash"]) and not is_scalar
        is_mapping = not is_scalar and re.search(r":(?:\s|$)|^#", line["value"])
        if len(line["indent"]) + is_listed <= indent:
            break
        if is_mapping:
            if not name.text.lower().endswith("s"):
                break
            # As in `passwords:` over `ada: x`.
            if member := _MEMBER.fullmatch(string, *line.span("value")):
                yield from (
                    name.if_sure(False).secret_at(string, member.span("value"))
                    if names_an_owner(member[1])
                    else ()
                )
            position = line.end()
            continue
        literal = None if is_scalar else LITERAL.match(string, line.start("value"))
        span, position = content_of(literal) if literal else line.span("value"), line.end()
        if is_listed:
            yield from name.if_sure(False).secret_at(string, span)
        else:
            lines.append(span)
    if any(any(name.secret_at(string, span)) for span in lines):
        yield lines[0][0], lines[-1][1]


def _is_reference(value: str) -> bool:
    """Whether it says where the secret comes from, as a variable, an alias or a call does."""
    return bool(_REFERENCE.fullmatch(value)) and (is_placeholder(value) or not looks_secret(value))


def _ends_a_string(literal: re.Match[str], line_before: str) -> bool:
    """Whether the quote closes the string that the name is in, as in `"... password='" + given`."""
    content = literal["line"] or ""
    if content[:1] in ("'", '"') and line_before.count(content[0]) % 2:
        return True
    is_open = bool(literal["quote"]) and line_before.count(literal["quote"]) % 2 == 1
    return is_open and content[:1] in " +,)%.]};"
