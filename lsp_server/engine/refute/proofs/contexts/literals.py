"""Contexts in which no input is safe, so that only literals are recognised."""

import keyword
import re

from lsp_server.engine.refute.proofs.domain import has_hole

_ARITHMETIC = re.compile(r"(?:\d\.\d|[\w\s!+*/-])*")
_TEMPLATE_FIELD = re.compile(r"\{\{\s*\w+\s*\}\}")


def literal(pattern: str) -> str:
    """What keeps the text from being recognised as safe. Empty if nothing does."""
    return "input is part of the text" if has_hole(pattern) else ""


def code(pattern: str) -> str:
    if "**" in pattern:
        return "a large power can stop the process"
    words = set(re.findall(r"\w+", pattern))
    is_plain = _ARITHMETIC.fullmatch(pattern) and words.isdisjoint([*keyword.kwlist, "exec"])
    return "" if is_plain else "the code does more than arithmetic, and can reach variables that hold input"


def xml(pattern: str) -> str:
    return "the document declares entities" if "<!" in pattern else literal(pattern)


def template(pattern: str) -> str:
    is_plain = not re.search("[{<]", _TEMPLATE_FIELD.sub("", pattern))
    return literal(pattern) if is_plain else "the template does more than show variables in plain text"
