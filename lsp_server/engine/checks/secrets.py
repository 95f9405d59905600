"""Secrets that are written in the source."""

import re
from collections.abc import Iterator

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.redaction.names import ISSUED_KEY, SHORTEST_CLAIMED, is_claimed

_ISSUED_KEY = re.compile(
    rf"{ISSUED_KEY.pattern}|-----BEGIN [A-Z ]*PRIVATE KEY-----\s*[\w+/]{{20}}"
    r"|^\w[\w+]*://[^\s:/@]+:(?!pass(?:word)?@)[^\s:/@{}%$<*]{4,}@"
)
_TEXT = (str, bytes)
_NAMING = frozenset((Op.BIND, Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.CALL, Op.METHOD, Op.BUILD, Op.COMPARE))


@remembered()
def secrets(program: Program, unit: Unit) -> tuple[Pattern, ...]:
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
    found: dict[int, Pattern] = {}
    for name, index in _named_values(body, texts):
        if is_claimed(name, texts[index], endings):
            doubt = f"`{name}` is what its name suggests"
            found[index] = Pattern(bit, unit, index, "", doubt, f"`{name}` is a secret written in the source")
    for index, text in texts.items():
        if len(text) > 12 and _ISSUED_KEY.search(text):
            found[index] = Pattern(bit, unit, index, "", "", "a credential is written in the source")
    return tuple(found.values())


def _named_values(body: ir.Function, texts: dict[int, str]) -> Iterator[tuple[str, int]]:
    """Each string literal that is assigned to, passed as or compared with something that has a name."""
    code = body.instructions
    for one in code:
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
                yield name, index
