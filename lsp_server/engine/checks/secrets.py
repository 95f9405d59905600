"""Secrets that are written in the source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.contracts.grades import Basis
from lsp_server.engine import ir
from lsp_server.engine.checks.lookalikes import other_meaning
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.patterns import Pattern, pattern_findings
from lsp_server.engine.resolve.code import Code
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.redaction.names import ISSUED_KEY, SHORTEST_CLAIMED, is_claimed

_ISSUED_KEY = re.compile(rf"{ISSUED_KEY.pattern}|-----BEGIN [A-Z ]*PRIVATE KEY-----\s*[\w+/]{{20}}")
_URL_WITH_PASSWORD = re.compile(r"\w[\w+]*://[^\s:/@]+:(?!pass(?:word)?@)[^\s:/@{}%$<*]{4,}@")
_OF_ISSUED_KEY = "an issued key is written in the source"
_TEXT = (str, bytes)
_NAMING = frozenset((Op.BIND, Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.CALL, Op.METHOD, Op.BUILD, Op.COMPARE))


class Secret(NamedTuple):
    pattern: Pattern
    is_lookalike: bool = False


@remembered()
def secrets(program: Program, unit: Unit) -> tuple[Secret, ...]:
    body = function(program, unit)
    texts = {
        index: value if isinstance(value, str) else value.decode("latin-1")
        for index, one in enumerate(body.instructions if body else ())
        if (value := one.value)
        and one.op is Op.CONSTANT
        and isinstance(value, _TEXT)
        and len(value) >= SHORTEST_CLAIMED
    }
    if not (body and texts):
        return ()
    template, bit = program.library.kinds["hardcoded_secret"]
    endings = tuple([f"_{name}" for name in template.names])
    found: dict[int, Secret] = {}
    for name, index, use in _named_values(body, texts):
        if is_claimed(name, texts[index], endings):
            other = other_meaning(Code(program, unit, body), use, name, texts[index], template.lookalikes)
            doubt = f"`{name}` is what its name suggests" + (
                f", and its value is not {other}" if other else ""
            )
            pattern = Pattern(bit, unit, index, "", doubt, f"`{name}` is a secret written in the source")
            if not (other and index in found):
                found[index] = Secret(pattern, bool(other))
    for index, text in texts.items():
        if len(text) > 12 and _ISSUED_KEY.search(text):
            found[index] = Secret(Pattern(bit, unit, index, "", "", _OF_ISSUED_KEY))
        elif len(text) > 12 and _URL_WITH_PASSWORD.match(text):
            found[index] = Secret(Pattern(bit, unit, index, "", "", "a credential is written in the source"))
    return tuple(found.values())


def report(reporting: Reporting, found: list[Secret]) -> list[Finding]:
    lookalikes = [one.pattern for one in found if one.is_lookalike]
    return [
        *reporting.of_patterns([one.pattern for one in found if not one.is_lookalike]),
        *pattern_findings(reporting.program, reporting.texts, lookalikes, Basis.HEURISTIC),
    ]


def is_issued_key(finding: Finding) -> bool:
    """Such a key opens something outside the workspace, whichever file holds it."""
    return finding.message == _OF_ISSUED_KEY


def _named_values(body: ir.Function, texts: dict[int, str]) -> Iterator[tuple[str, int, int]]:
    """Each string literal that an instruction assigns to, passes as or compares with something named."""
    code = body.instructions
    for use, one in enumerate(code):
        if one.op not in _NAMING or texts.keys().isdisjoint(one.args):
            continue
        pairs: list[tuple[object, int]] = []
        if one.op in (Op.BIND, Op.STORE_ATTRIBUTE):
            pairs = [(one.name, one.args[-1])]
        elif one.op is Op.STORE_ITEM:
            pairs = [(code[one.args[1]].value, one.args[2])]
        elif one.op in (Op.CALL, Op.METHOD):
            pairs = list(zip(one.labels, one.args[1:], strict=False)) if any(one.labels) else []
        elif one.op is Op.BUILD and one.name == "dict" and not one.labels:
            pairs = [
                (code[key].value, value) for key, value in zip(one.args[::2], one.args[1::2], strict=False)
            ]
        elif one.op is Op.COMPARE and one.name in ("==", "!="):
            other = code[one.args[0]]
            known_as = body.parameters[other.position].name if other.op is Op.PARAMETER else other.name
            pairs = [(known_as, one.args[1])] if known_as.lower().endswith(("password", "passwd")) else []
        for name, index in pairs:
            if index in texts and name and isinstance(name, str):
                yield name, index, use
