"""The sources that the workspace has declared to be no attacker's."""

import re
from functools import lru_cache

from lsp_server.engine.facts import TrustedSource
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.taint.domain.taint import Step
from lsp_server.workspace.patterns import path_matcher


def source_text(program: Program, texts: Texts, first: Step) -> str:
    """How the first step of a path is written."""
    body = program.modules[first.unit.path].functions[first.unit.name]
    if first.index < len(body.parameters):
        return f"parameter {body.parameters[first.index].name}"
    return " ".join(texts.at(program.span(first.unit, first.index)).split())


def declaration_for(program: Program, texts: Texts, first: Step) -> TrustedSource | None:
    """The first that covers the source at this step."""
    for declared in program.options.trusted_sources:
        is_in_scope = not declared.paths or path_matcher(declared.paths)(first.unit.path)
        if is_in_scope and _compiled(declared.source).match(_normalised(source_text(program, texts, first))):
            return declared
    return None


@lru_cache(maxsize=256)
def _compiled(source: str) -> re.Pattern[str]:
    """A source also covers what is taken from it, as `request.headers` does `request.headers["Host"]`."""
    pattern = ".*".join(map(re.escape, _normalised(source).split("*")))
    return re.compile(rf"{pattern}(?:\Z|(?=[.(\[]))")


def _normalised(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
