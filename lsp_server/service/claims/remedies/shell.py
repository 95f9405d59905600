"""Quoting the values in a shell command."""

import ast
import re
from collections.abc import Sequence

from lsp_server.analysis.facts import Span
from lsp_server.service.claims.remedies.site import Remedy, Site, TextEdit
from lsp_server.service.claims.remedies.strings import Hole, Part, Unsupported, parts_of, written

_ALWAYS_A_SHELL = frozenset(
    {
        "os.system",
        "os.popen",
        "subprocess.getoutput",
        "subprocess.getstatusoutput",
        "asyncio.create_subprocess_shell",
    }
)
# These hand their arguments to another interpreter, which undoes one level of quoting.
_SECOND_PARSE = re.compile(
    r"\b(?:eval|ssh|su|xargs|watch|cmd|powershell)\b|\s-[a-z]*[ce]\s+['\"]?\0|<<|[`\\]|\$\("
)
_COMMAND_POSITION = re.compile(r"(?:^|[;&|(\n])\s*(?:(?:sudo|env|exec|nohup|time|\w+=\S*)\s+)*['\"]?\S*$")


def quote_values(site: Site) -> Remedy | None:
    call = site.call
    has_shell = any(
        k.arg == "shell" and isinstance(k.value, ast.Constant) and k.value.value for k in call.keywords
    )
    if (
        not call.args
        or not (has_shell or site.callee in _ALWAYS_A_SHELL)
        or not (found := site.built(call.args[0]))
    ):
        return None
    command = found[0]
    if site.holds_comment(command):
        return None
    edit = TextEdit(site.span(command), written(_quoted(parts_of(command))))
    return Remedy("Quote the value with shlex.quote", (*_import_shlex(site), edit))


def _quoted(parts: Sequence[Part]) -> list[Part]:
    texts, holes = [str(part) for part in parts[::2]], [part for part in parts if isinstance(part, Hole)]
    if _SECOND_PARSE.search("\0".join(texts)) or all(hole.is_constant for hole in holes):
        raise Unsupported
    quoted: list[Part] = []
    before = ""
    for at, hole in enumerate(holes):
        mark = texts[at][-1:]
        if not hole.is_constant:
            if mark in ("'", '"') and texts[at + 1].startswith(mark):
                texts[at], texts[at + 1] = texts[at][:-1], texts[at + 1][1:]
            outside_quotes = re.sub(r"""'[^']*'|"[^"]*\"""", "x", before + texts[at])
            if re.search(r"""['"]|\$$""", outside_quotes) or _COMMAND_POSITION.search(outside_quotes):
                raise Unsupported
            value = hole.value if hole.is_text else ast.Call(ast.Name("str"), [hole.value], [])
            hole = Hole(ast.Call(ast.Attribute(ast.Name("shlex"), "quote"), [value], []))
        quoted += [texts[at], hole]
        before += texts[at] + "x"
    return [*quoted, texts[-1]]


def _import_shlex(site: Site) -> list[TextEdit]:
    nodes = list(ast.walk(site.module))
    is_rebound = any(
        (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in ("shlex", "str"))
        or (isinstance(node, ast.arg) and node.arg in ("shlex", "str"))
        for node in nodes
    )
    if is_rebound or site.imports.get("shlex", "shlex") != "shlex":
        raise Unsupported
    line = site.module.body[0].lineno
    for at, statement in enumerate(site.module.body):
        is_docstring = at == 0 and ast.get_docstring(site.module) is not None
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if isinstance(statement, ast.Import) and any(
            a.name == "shlex" and not a.asname for a in statement.names
        ):
            return []
        if (
            is_docstring
            or is_future
            or (
                isinstance(statement, ast.Import)
                and statement.names[0].name < "shlex"
                and statement.lineno <= line + 1
            )
        ):
            line = (statement.end_lineno or statement.lineno) + 1
        elif at == 0:
            line = min([line, *(each.lineno for each in getattr(statement, "decorator_list", ()))])
    if line > site.call.lineno:
        raise Unsupported
    return [TextEdit(Span(site.file_path, line, 0, line, 0), "import shlex\n")]
