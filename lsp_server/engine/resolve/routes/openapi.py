"""Handlers that an OpenAPI description routes to by `operationId`."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from lsp_server.engine.resolve import imports
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.handlers import Handler
from lsp_server.engine.resolve.routes.registrations import Registration
from lsp_server.engine.resolve.symbols import Namespace, Unit
from lsp_server.workspace.snapshot import SourceFile

_CONTROLLERS = ("x-openapi-router-controller", "x-swagger-router-controller")
_CLOSED_TYPES = ("integer", "number", "boolean")


def described_routes(program: Program, files: Mapping[str, SourceFile]) -> tuple[Registration, ...]:
    """`files` are the descriptions."""
    entry = next(number for number, row in enumerate(program.library.entries) if row.name == "openapi")
    found = []
    for path in sorted(files):
        for dotted, pattern in _operations(files[path].text):
            module, _, name = dotted.replace(":", ".").rpartition(".")
            namespace = imports.resolve_module(program, path, module) if module.strip(".") else None
            body = imports.body_of(program, namespace) if isinstance(namespace, Namespace) else None
            if body and program.peek(unit := Unit(body.path, name)):
                found.append(Registration(unit, Handler(entry, (pattern,))))
    return tuple(found)


@lru_cache(maxsize=32)
def _operations(text: str) -> tuple[tuple[str, str], ...]:
    """Each handler's name, and a route that names the parameters which are not free text."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        document = YAML(typ="safe").load(text)
    except (YAMLError, ValueError, RecursionError):
        return ()
    found = []
    for item in _table(_table(document).get("paths")).values():
        for operation in map(_table, _table(item).values()):
            if isinstance(name := operation.get("operationId"), str):
                controller = next((operation[key] for key in _CONTROLLERS if key in operation), None)
                closed = (*_closed(_table(item).get("parameters")), *_closed(operation.get("parameters")))
                found.append((f"{controller}.{name}" if controller else name, "/*" + "".join(closed)))
    return tuple(found)


def _closed(parameters: Any) -> Iterator[str]:
    for parameter in map(_table, parameters if isinstance(parameters, list) else ()):
        schema = _table(parameter.get("schema")) or parameter
        if isinstance(name := parameter.get("name"), str) and (
            schema.get("type") in _CLOSED_TYPES or "enum" in schema
        ):
            yield f"/<int:{name}>"


def _table(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}
