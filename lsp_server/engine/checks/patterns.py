"""Faults that show in one file without following any data."""

import re
from collections.abc import Iterator

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve.program import Program, function, functions_of
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Lib, Unit
from lsp_server.engine.taint.flow.results import Hit
from lsp_server.redaction.names import ISSUED_KEY, SHORTEST_CLAIMED, is_claimed

_ISSUED_KEY = re.compile(
    rf"{ISSUED_KEY.pattern}|-----BEGIN [A-Z ]*PRIVATE KEY-----\s*[\w+/]{{20}}"
    r"|^\w[\w+]*://[^\s:/@]+:(?!pass(?:word)?@)[^\s:/@{}%$<*]{4,}@"
)
_TEXT = (str, bytes)
_NAMING = frozenset((Op.BIND, Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.CALL, Op.METHOD, Op.BUILD, Op.COMPARE))


@remembered(persistent=True)
def settings(program: Program, path: str) -> tuple[Hit, ...]:
    return _secrets(program, path) + _debug_settings(program, path)


def _secrets(program: Program, path: str) -> tuple[Hit, ...]:
    return tuple(
        [hit for key in functions_of(program, path) for hit in _secrets_in(program, Unit(path, key))]
    )


@remembered()
def _secrets_in(program: Program, unit: Unit) -> tuple[Hit, ...]:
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
    hits: dict[int, Hit] = {}
    for name, index in _named_values(body, texts):
        if is_claimed(name, texts[index], endings):
            doubt = f"`{name}` is what its name suggests"
            hits[index] = Hit(bit, unit, index, "", doubt, f"`{name}` is a secret written in the source")
    for index, text in texts.items():
        if len(text) > 12 and _ISSUED_KEY.search(text):
            hits[index] = Hit(bit, unit, index, "", "", "a credential is written in the source")
    return tuple(hits.values())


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


def _debug_settings(program: Program, path: str) -> tuple[Hit, ...]:
    template, bit = program.library.kinds["debug_enabled"]
    code = body.instructions if (body := functions_of(program, path).get("")) else []
    bound = {one.name: index for index, one in enumerate(code) if one.op is Op.BIND}
    if (
        "DEBUG" not in bound
        or bound.keys().isdisjoint(template.names)
        or code[code[bound["DEBUG"]].args[0]].value is not True
    ):
        return ()
    return (
        Hit(
            bit,
            Unit(path, ""),
            bound["DEBUG"],
            "django.conf.settings.DEBUG",
            "",
            "these settings switch debug mode on",
        ),
    )


@remembered(persistent=True)
def built_strings(program: Program, path: str) -> tuple[Hit, ...]:
    """Sinks that are given a string with a variable part. Quick mode has nothing better to go by."""
    hits = []
    for key, body in functions_of(program, path).items():
        unit = Unit(path, key)
        found = references(program, unit, body)
        for index, call in enumerate(body.instructions):
            if call.op not in (Op.CALL, Op.METHOD):
                continue
            meaning = found.get(index if call.op is Op.METHOD else call.args[0], ())
            name = meaning[0].name if meaning and isinstance(meaning[0], Lib) else f"{UNRESOLVED}.{call.name}"
            behaviour = program.library.behaviour(name)
            given = dict(
                zip((label or n for n, label in enumerate(call.labels)), call.args[1:], strict=False)
            )
            for sink, bit in behaviour.sinks if behaviour else ():
                needed = [one for test in sink.when for one in choices(test.argument) if isinstance(one, str)]
                is_built = any(one in given and _is_built(body, given[one]) for one in choices(sink.argument))
                if (
                    is_built
                    and program.library.by_bit[bit].placement in (None, "shell")
                    and given.keys() >= set(needed)
                ):
                    hits.append(
                        Hit(
                            bit,
                            unit,
                            index,
                            name,
                            "a variable part is untrusted",
                            "{} is given a string built from variables",
                        )
                    )
    return tuple(hits)


def _is_built(body: ir.Function, index: int) -> bool:
    one = body.instructions[index]
    is_building = one.op is Op.CONCAT or (one.op, one.name.rstrip("=")) in (
        (Op.BINARY, "+"),
        (Op.BINARY, "%"),
        (Op.METHOD, "format"),
    )
    return is_building and any(body.instructions[part].op is not Op.CONSTANT for part in one.args)
