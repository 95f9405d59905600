"""The named parts of a file in any language, read from its layout so that broken code has them too."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple


class NamedPart(NamedTuple):
    """Lines count from 1 and include the last."""

    name: str
    """Dotted from the top of the file."""
    first_line: int
    """Of its decorators, if it has any."""
    header_line: int
    last_line: int


class Statement(NamedTuple):
    first_line: int
    last_line: int
    depth: int
    name: str = ""
    is_decorator: bool = False
    closes: bool = False
    """Such as `}`: part of the symbol whose header is at the same depth."""


_LONGEST_HEADER = 400
_DEEPEST_NESTING = 32

_PYTHON_NOISE = re.compile(
    r"""#[^\n]*|\"\"\"(?>[^"\\]++|\\.|"(?!""))*+(?:\"\"\"|\\?\Z)|'''(?>[^'\\]++|\\.|'(?!''))*+(?:'''|\\?\Z)"""
    r"""|"(?>[^"\\\n]++|\\.)*+"?|'(?>[^'\\\n]++|\\.)*+'?""",
    re.DOTALL,
)
_PYTHON_HEADER = re.compile(r"(?:async\s+)?(?:def|class)\s+(\w+)")
_C_NOISE = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*+`|"(?>[^"\\\n]++|\\.)*+"?|'\\?.'""", re.DOTALL)
_KEYWORD_HEADER = re.compile(
    r"(?:(?:export|default|public|private|protected|internal|static|final|abstract|sealed|partial|async|local"
    r"|pub(?:\(\w+\))?|unsafe|const|override|open|data|suspend|inline|declare|typedef)\s+)*"
    r"(?:class|def|defmodule|defp|enum|fn|fun|func|function\*?|impl(?:<[^>]*>)?|interface|mod|module|namespace"
    r"|object|record|struct|sub|trait|type)\s+"
    r"(?:\((?:\w+\s+)?\*?(?P<receiver>\w+)[^)]*\)\s*|[\w:<>]+\s+for\s+|self\.)?(?P<name>[\w$]+(?:[.:-]+[\w$]+)*)"
)
_ASSIGNED_HEADER = re.compile(
    r"(?:export\s+)?(?:const|let|var)\s+([\w$]+)[^=]*=\s*(?:async\s+)?(?:function\b|(?:\([^()]*\)[^=]*|[\w$]+\s*)=>)"
)
_CALL_SHAPE = re.compile(r"(?:[^=(){};\"']*[\s*&])?(~?[\w$]+(?:(?:::|-)~?\w+)*)\s*\(")
_BODY_FOLLOWS = re.compile(r"\((?>[^(){};]|\([^(){};]*\))*+\)[^(){};=]*+\{")
_CONTROL_WORDS = frozenset(
    {"if", "for", "foreach", "while", "switch", "catch", "return", "using", "lock", "when", "synchronized"}
    | {"try", "function", "func", "match", "elseif", "elsif", "unless", "until", "with", "new"}
)
_CLOSER = re.compile(r"[{}\])]|(?:end|rescue|ensure|where)\b|(?:public|private|protected):")
_YAML_KEY = re.compile(r"([\w.-]+):(?:\s|$)")
_HEADING = re.compile(r"(#{1,6})\s+(.+)")
_SECTION = re.compile(r"\[+([^\[\]]+)\]+\s*$")


def outline(path: str, lines: Sequence[str]) -> list[NamedPart]:
    """In the order in which they start, so that each symbol follows the one that holds it."""
    reader = _READERS.get(path.rpartition(".")[2].lower(), _scripts)
    found: list[NamedPart] = []
    unfinished: list[tuple[int, int]] = []
    last_line = decorated_from = 0
    for statement in reader(lines):
        while unfinished and unfinished[-1][0] >= statement.depth + statement.closes:
            index = unfinished.pop()[1]
            found[index] = found[index]._replace(last_line=last_line)
        if statement.name and len(unfinished) < _DEEPEST_NESTING:
            outer = f"{found[unfinished[-1][1]].name}." if unfinished else ""
            unfinished.append((statement.depth, len(found)))
            header = statement.first_line
            found.append(NamedPart(outer + statement.name, decorated_from or header, header, header))
        decorated_from = (decorated_from or statement.first_line) if statement.is_decorator else 0
        last_line = statement.last_line
    for _, index in unfinished:
        found[index] = found[index]._replace(last_line=last_line)
    return found


def indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].replace("\f", "").expandtabs())


def python_statements(lines: Sequence[str]) -> Iterator[Statement]:
    def blank(noise: re.Match[str]) -> str:
        return "" if noise[0][0] == "#" else "(" + "\n" * noise[0].count("\n") + ")"

    current, brackets, continued, last_line = None, 0, False, 0
    for number, line in enumerate(_PYTHON_NOISE.sub(blank, "\n".join(lines)).split("\n"), 1):
        if not (code := line.strip()):
            continue
        header = _PYTHON_HEADER.match(code)
        # A header also ends a statement whose bracket was never closed.
        if header or not (brackets > 0 or continued):
            if current:
                yield current._replace(last_line=last_line)
            current = Statement(
                number, number, indentation(line), header[1] if header else "", code[0] == "@"
            )
            brackets = 0
        brackets += code.count("(") + code.count("[") + code.count("{")
        brackets -= code.count(")") + code.count("]") + code.count("}")
        continued, last_line = code[-1] == "\\", number
    if current:
        yield current._replace(last_line=last_line)


def _braces(lines: Sequence[str]) -> Iterator[Statement]:
    def blank(noise: re.Match[str]) -> str:
        return ("" if noise[0][0] == "/" else '""') + "\n#" * noise[0].count("\n")

    return _scripts(_C_NOISE.sub(blank, "\n".join(lines)).split("\n"))


def _scripts(lines: Sequence[str]) -> Iterator[Statement]:
    for number, line in enumerate(lines, 1):
        code = line.strip()[:_LONGEST_HEADER]
        if code and not code.startswith(("#", "--", "//")):
            name = _declared_name(code, lines[number : number + 8])
            closes = bool(_CLOSER.match(code)) and not name
            yield Statement(number, number, indentation(line), name, code[0] == "@" and not name, closes)


def _declared_name(code: str, following: Sequence[str]) -> str:
    call = _CALL_SHAPE.match(code)
    keyword = _KEYWORD_HEADER.match(code)
    # In C, `struct node *find(...)` declares `find`.
    returns_one = keyword and call and re.search(r"\b(?:struct|enum)\s+\w+[\s*]+\w", call[0])
    if keyword and not returns_one and not code.endswith(";"):
        name = re.sub(r":+", ".", keyword["name"])
        return f"{keyword['receiver']}.{name}" if keyword["receiver"] else name
    if assigned := _ASSIGNED_HEADER.match(code):
        return assigned[1]
    if call and _CONTROL_WORDS.isdisjoint((call[1], code.split()[0])):
        header = " ".join([code, *(line[:_LONGEST_HEADER] for line in following)])
        rest = _BODY_FOLLOWS.match(header, call.end() - 1)
        # Without this, any call in a language with no semicolons would own the next block.
        if rest and (rest.end() <= len(code) or not code.endswith(")") or following[0].strip() == "{"):
            return call[1].replace("::", ".")
    return ""


def _yaml(lines: Sequence[str]) -> Iterator[Statement]:
    for number, line in enumerate(lines, 1):
        if (code := line.strip()) and code[0] != "#":
            key = _YAML_KEY.match(code)
            yield Statement(number, number, indentation(line) + (code[0] == "-"), key[1] if key else "")


def _markdown(lines: Sequence[str]) -> Iterator[Statement]:
    fenced = False
    for number, line in enumerate(lines, 1):
        fenced ^= line.startswith(("```", "~~~"))
        if heading := not fenced and _HEADING.match(line[:_LONGEST_HEADER]):
            yield Statement(number, number, len(heading[1]), "_".join(re.findall(r"\w+", heading[2])[:8]))
        elif line.strip():
            yield Statement(number, number, 7)


def _sections(lines: Sequence[str]) -> Iterator[Statement]:
    for number, line in enumerate(lines, 1):
        if section := _SECTION.match(line[:_LONGEST_HEADER]):
            yield Statement(number, number, 0, section[1].strip())
        elif line.strip() and line[0] not in "#;":
            yield Statement(number, number, 1)


def _prose(_: Sequence[str]) -> Iterator[Statement]:
    return iter(())


_READERS: dict[str, Callable[[Sequence[str]], Iterator[Statement]]] = {
    extension: reader
    for reader, extensions in (
        (python_statements, "py pyi pyw pyx wsgi"),
        (_braces, "c h cc cpp cxx hpp cs go java js jsx mjs cjs ts tsx kt php rs scala swift dart sol proto"),
        (_yaml, "yaml yml"),
        (_markdown, "md markdown"),
        (_sections, "toml ini cfg"),
        (_prose, "txt rst json csv lock po xml svg css"),
    )
    for extension in extensions.split()
}
