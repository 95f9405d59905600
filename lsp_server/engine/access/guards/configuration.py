"""What an application's settings say about middleware, default permissions and its cookies."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, functions_of
from lsp_server.engine.resolve.routes.endpoints import Layer, LayerKind
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import written_name
from lsp_server.engine.resolve.routes.values import UNKNOWN, Closure, Values, at_key, elements, strings, union
from lsp_server.engine.resolve.symbols import Func, Lib, Unit, const

_SAME_SITE = re.compile(r"(session_cookie_)?same_?site$", re.IGNORECASE)
_TOKEN_CHECKS = frozenset(("CSRFProtect", "CsrfProtect", "SeaSurf", "CSRFMiddleware", "CsrfPolicy"))
_TOKEN_CHECKS |= {"xsrf_cookies", "csrf_middleware", "check_xsrf_cookie"}


class Configuration(NamedTuple):
    middleware: tuple[Layer, ...] = ()
    permissions: tuple[Layer, ...] = ()
    """REST framework's defaults."""
    is_django_settings: bool = False
    checks_tokens: bool = False
    """Against cross-site requests, for the whole application."""
    same_site: str | None = None
    """In lower case, or empty for a value that is not known."""
    exempt: frozenset[str] = frozenset()
    """The variables of the blueprints and views that are exempted from that check by a call."""
    default_grants: frozenset[str] = frozenset()
    """The permissions that every user has."""


NOTHING_SET = Configuration()


@remembered(on_cycle=NOTHING_SET, persistent=True)
def configuration_in(program: Program, path: str) -> Configuration:
    found = NOTHING_SET
    for key, body in functions_of(program, path).items():
        for index, name, value in _settings(body):
            found = _with(found, Evaluator(program, Unit(path, key)), index, name, value)
    return found


def _settings(body: ir.Function) -> Iterator[tuple[int, str, int]]:
    """Each name that may be a setting, with the instruction that gives it a value, and that value."""
    code = body.instructions
    for index, one in enumerate(code):
        if one.op is Op.BIND:
            if one.name.isupper() or one.name in _TOKEN_CHECKS:
                yield index, one.name, one.args[0]
        elif one.labels and one.op in CALLS:
            if one.name == "exempt":
                yield index, one.name, one.args[1]
            for label, value in zip(one.labels, one.args[1:], strict=True):
                if label and (label in _TOKEN_CHECKS or _SAME_SITE.match(label)):
                    yield index, label, value
        elif one.op is Op.STORE_ITEM and isinstance(key := code[one.args[1]].value, str):
            yield index, key, one.args[2]
        elif one.op is Op.ATTRIBUTE and one.name in _TOKEN_CHECKS:
            yield index, one.name, index
        elif one.op is Op.BUILD and one.name == "dict" and not one.labels:
            for key_at, value in zip(one.args[::2], one.args[1::2], strict=True):
                if isinstance(key := code[key_at].value, str) and (
                    key in _TOKEN_CHECKS or _SAME_SITE.match(key)
                ):
                    yield index, key, value


def _with(found: Configuration, evaluator: Evaluator, index: int, name: str, value: int) -> Configuration:
    given = evaluator.code[value]
    if name in _TOKEN_CHECKS:
        return found._replace(checks_tokens=True) if given.value is not False else found
    if name == "exempt":
        return found._replace(exempt=found.exempt | {written_name(given)})
    if _SAME_SITE.match(name):
        text = str(given.value).lower() if given.op is Op.CONSTANT else ""
        return found._replace(same_site=text)
    if name in ("MIDDLEWARE", "MIDDLEWARE_CLASSES"):
        layers = _layers("middleware", evaluator, index, evaluator.value(value))
        checks = found.checks_tokens or any("Csrf" in one.name for one in layers)
        return found._replace(middleware=layers, is_django_settings=True, checks_tokens=checks)
    if name == "BASIC_AUTH_FORCE" and given.value is not False:
        guard = Layer(
            "middleware", name, (Lib("flask_basicauth.BasicAuth.required"),), (evaluator.unit, index)
        )
        return found._replace(middleware=(guard,))
    if name == "REST_FRAMEWORK":
        listed = at_key(evaluator.value(value), (const("DEFAULT_PERMISSION_CLASSES"),))
        return found._replace(permissions=_layers("permission", evaluator, index, listed))
    if has_word("default_grants", name):
        granted = strings(union(elements(evaluator.value(value))))
        return found._replace(default_grants=found.default_grants.union(filter(None, granted)))
    return found


def _layers(kind: LayerKind, evaluator: Evaluator, index: int, listed: Values) -> tuple[Layer, ...]:
    found = []
    for dotted in filter(None, strings(union(elements(listed)))):
        module, _, name = dotted.rpartition(".")
        meaning = names.imported(evaluator.program, evaluator.unit.path, module, name) if module else ()
        values = tuple(Closure(one.unit) if isinstance(one, Func) else one for one in meaning)
        found.append(Layer(kind, name, values or UNKNOWN, (evaluator.unit, index)))
    return tuple(found)


def configuration_for(path: str, framework_is_django: bool, found: dict[str, Configuration]) -> Configuration:
    """For a route of that file. A workspace may hold several applications, so the nearest files count."""
    if framework_is_django:
        own = {one: part for one, part in found.items() if part.is_django_settings}
        nearest = max((_shared_folders(path, one) for one in own), default=0)
        folders = {one.rpartition("/")[0] for one in own if _shared_folders(path, one) == nearest}
        parts = [part for one, part in found.items() if one.rpartition("/")[0] in folders]
    else:
        is_near = (_shared_folders(path, one) or "/" not in one or "/" not in path for one in found)
        parts = [part for part, near in zip(found.values(), is_near, strict=True) if near]
    middleware = (
        layer for one in parts if one.is_django_settings == framework_is_django for layer in one.middleware
    )
    same_site = [one.same_site for one in parts if one.same_site is not None]
    return Configuration(
        tuple({layer.name: layer for layer in middleware}.values()),
        tuple({layer.name: layer for one in parts for layer in one.permissions}.values()),
        any(one.is_django_settings for one in parts),
        any(one.checks_tokens for one in parts),
        min(same_site, key=lambda one: ("strict", "lax", "", one).index(one), default=None),
        frozenset().union(*(one.exempt for one in parts)),
        frozenset().union(*(one.default_grants for one in parts)),
    )


def _shared_folders(first: str, second: str) -> int:
    pairs = zip(first.split("/")[:-1], second.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
