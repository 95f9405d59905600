"""Handlers that an OpenAPI description routes to by `operationId`."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from lsp_server.engine.resolve import imports
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.handlers import Handler
from lsp_server.engine.resolve.routes.registrations import Registration
from lsp_server.engine.resolve.symbols import Namespace, Unit
from lsp_server.workspace.snapshot import SourceFile

_CONTROLLERS = ("x-openapi-router-controller", "x-swagger-router-controller")
_HOST = re.compile(r"^(\w+:)?//[^/]*")
_CLOSED_TYPES = ("integer", "number", "boolean")


class Operation(NamedTuple):
    handler: str
    """Its dotted name."""
    method: str
    path: str
    base_path: str
    closed_parts: str
    """A route that names the parameters which are not free text."""
    schemes: tuple[tuple[str, str], ...]
    """The security schemes that it accepts, each with the dotted name of its function, if any."""


def described_routes(program: Program, files: Mapping[str, SourceFile]) -> tuple[Registration, ...]:
    """`files` are the descriptions."""
    entry = next(number for number, row in enumerate(program.library.entries) if row.name == "openapi")
    return tuple(
        Registration(unit, Handler(entry, (operation.closed_parts,)))
        for path in sorted(files)
        for operation in operations_in(files[path].text)
        if (unit := function_named(program, path, operation.handler))
    )


def function_named(program: Program, description: str, dotted: str) -> Unit | None:
    module, _, name = dotted.replace(":", ".").rpartition(".")
    namespace = imports.resolve_module(program, description, module) if module.strip(".") else None
    body = imports.body_of(program, namespace) if isinstance(namespace, Namespace) else None
    return unit if body and signature(program, unit := Unit(body.path, name)) else None


@lru_cache(maxsize=32)
def operations_in(text: str) -> tuple[Operation, ...]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        document = _table(YAML(typ="safe").load(text))
    except (YAMLError, ValueError, RecursionError):
        return ()
    found = []
    for path, item in _table(document.get("paths")).items():
        for method, operation in ((key, _table(one)) for key, one in _table(item).items()):
            if isinstance(name := operation.get("operationId"), str):
                controller = next((operation[key] for key in _CONTROLLERS if key in operation), None)
                closed = (*_closed(item.get("parameters")), *_closed(operation.get("parameters")))
                found.append(
                    Operation(
                        f"{controller}.{name}" if controller else name,
                        str(method).upper(),
                        str(path),
                        _base_path(document),
                        "/*" + "".join(closed),
                        _schemes(document, operation),
                    )
                )
    return tuple(found)


def _base_path(document: dict[Any, Any]) -> str:
    servers = document.get("servers")
    server = _table(servers[0]) if isinstance(servers, list) and servers else {}
    url = str(server.get("url", document.get("basePath", "")))
    for name, variable in _table(server.get("variables")).items():
        url = url.replace(f"{{{name}}}", str(_table(variable).get("default", "")))
    return _HOST.sub("", url)


def _schemes(document: dict[Any, Any], operation: dict[Any, Any]) -> tuple[tuple[str, str], ...]:
    required = operation.get("security", document.get("security"))
    if not isinstance(required, list) or {} in required:  # An empty requirement makes the others optional.
        return ()
    known = _table(
        _table(document.get("components")).get("securitySchemes") or document.get("securityDefinitions")
    )
    return tuple(
        (
            str(name),
            next(
                (str(one) for key, one in _table(known.get(name)).items() if str(key).endswith("InfoFunc")),
                "",
            ),
        )
        for requirement in required
        for name in _table(requirement)
    )


def _closed(parameters: Any) -> Iterator[str]:
    for parameter in map(_table, parameters if isinstance(parameters, list) else ()):
        schema = _table(parameter.get("schema")) or parameter
        if isinstance(name := parameter.get("name"), str) and (
            schema.get("type") in _CLOSED_TYPES or "enum" in schema
        ):
            yield f"/<int:{name}>"


def _table(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}
