"""The rows of `policy/routers.toml`: how frameworks build their route tables.

A library's name is matched by its package and its last part, so a row holds under every import path.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal, TypeVar

import msgspec

from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Argument, Names, Row
from lsp_server.workspace.resources import shipped

LayerKind = Literal["wrapper", "hook", "middleware", "dependency", "authenticator", "permission"]
"""wrapper: is called with the view, and gives what is served in its place. hook: runs first, and may answer.
middleware: a function or a class that is given the request and the next handler. dependency: what `Depends`
is given. authenticator: gives the caller, or nothing. permission: a class that allows or refuses."""

Join = Literal["text", "trimmed", "slash", "relative"]
"""How a prefix meets the rest of a path. text: as they are. trimmed: the prefix loses a final slash.
slash: with exactly one slash between them. relative: the rest loses a leading slash."""

_Row = TypeVar("_Row", bound=Row)


class LayerArgument(Row):
    argument: Argument
    kind: LayerKind
    innermost_first: bool = False
    replaces: bool = False
    """Its items are alternatives, which take the place of any outer layer of this kind."""


class RouterRow(Row):
    """An object that holds routes."""

    name: str
    framework: str
    call: Names = []
    on: Names = []
    method: Names = []
    """Of a router in `on`, it makes this one and mounts it."""
    is_application: bool = False
    is_unjudged: bool = False
    """A module for its framework lists the routes, and nothing reads the framework's own guards."""
    is_inline: bool = False
    """It only groups the routes of its `table`, and gets no others later."""
    is_list: bool = False
    """It can be added to another table."""
    prefix: Argument = []
    default_prefix: str = ""
    """`{}` stands for its label."""
    has_unknown_prefix: bool = False
    join: Join = "text"
    label: Argument = []
    qualifies_names: bool = False
    """Its label goes before the names of its routes."""
    parent: Argument = []
    table: Argument = []
    takes_any_application: bool = False
    """What is no router in its `table` serves all that is under its prefix."""
    has_pairs: bool = False
    """Its table may hold `(pattern, handler)`."""
    same: Names = []
    """The attributes through which it takes routes too."""
    layers: list[LayerArgument] = []
    drops: list[LayerKind] = []
    """The outer layers that do not reach its routes."""


class Registering(Row):
    """A call of a router's method, or of a function."""

    on: Names = []
    method: Names = []
    decorator: Names = []
    attribute: Names = []
    """A list that is added to, or an attribute that is assigned."""
    is_distinctive: bool = False
    """Its name alone shows the framework, on a receiver of unknown type."""


class RouteRow(Registering):
    function: Names = []
    """It gives an entry for a table."""
    direct: Names = []
    """A function that registers with the first router in `on` that the library keeps for itself."""
    keyword: str = ""
    """The argument of the router's constructor that is the view."""
    router: Argument = []
    """It takes the receiver's place."""
    path: Argument = 0
    default_path: str = ""
    is_regex: bool = False
    """Its anchors are dropped."""
    has_more_paths: bool = False
    """The positions after `path` are paths too."""
    is_named: bool = False
    """Its path is a name, which no prefix changes. It defaults to the handler's."""
    namespace: Argument = []
    view: Argument = []
    methods: Argument = []
    default_methods: tuple[str, ...] = ("ANY",)
    """The entry "name" stands for the last word of the call's name."""
    methods_by_label: dict[str, str] = {}
    """With this, a router of any other label has no routes."""
    name: Argument = []
    default_name: Literal["", "function", "class", "namespaced_class"] = ""
    layers: list[LayerArgument] = []
    drops: list[LayerKind] = []


class MountRow(Registering):
    child: Argument = 0
    """A router, or a table."""
    parent: Argument = []
    """With this, the receiver is the child."""
    prefix: Argument = []
    replaces_prefix: bool = False
    takes_any_application: bool = False
    join: Join = "text"
    label: Argument = []
    layers: list[LayerArgument] = []
    drops: list[LayerKind] = []


class HookRow(Registering):
    kind: LayerKind = "hook"
    argument: Argument = 0
    order: Literal["outermost", "early", "last"] = "last"
    only: Literal["", "http", "websocket"] = ""
    is_for_application: bool = False
    """It also runs for the other routers of the application."""
    phase: Argument = []
    """Unless this argument is absent or "request", the hook does not run before the handler."""


class ViewRow(Row):
    """A library's base class of views."""

    base: Names
    framework: str = ""
    """Where it is not the router's."""
    serves: dict[str, str] = {}
    """The methods that a subclass may define, each with what it serves. Without it, the HTTP verbs."""
    provides: Names = []
    """The methods that it defines itself."""
    fallback: Names = []
    """If there is none of `serves`, the first of these takes every request."""


class SettingRow(Row):
    """A call that gives a setting, or else its default."""

    call: Names = []
    method: Names = []
    field: Names = []
    """The packages whose classes declare a setting as a class's attribute."""
    default: Argument = []
    is_none_without: bool = False


class _File(Row):
    router: list[RouterRow]
    route: list[RouteRow]
    mount: list[MountRow]
    hook: list[HookRow]
    view: list[ViewRow]
    setting: list[SettingRow]
    holders: Names
    """Their first argument is the layer."""
    adapters: Names
    """They serve the router that they are given, and check nothing."""
    method_limits: dict[str, list[str]]
    """Wrappers that allow only these methods, or else those in their first argument."""


def short(name: str) -> str:
    """Its package and its last part."""
    return f"{name.partition('.')[0]}.{name.rpartition('.')[2]}"


def _by(rows: Iterable[_Row], names: Callable[[_Row], Names]) -> dict[str, list[_Row]]:
    found = defaultdict(list)
    for row in rows:
        for name in spelled_out(names(row)):
            found[short(name) if "." in name else name].append(row)
    return dict(found)


def _first_by(rows: Iterable[_Row], names: Callable[[_Row], Names]) -> dict[str, _Row]:
    return {name: found[0] for name, found in _by(rows, names).items()}


class RouterRows:
    def __init__(self, file: _File) -> None:
        registering: list[Registering] = [*file.route, *file.mount, *file.hook]
        self.routers = {row.name: row for row in file.router}
        self.constructors = _first_by(file.router, lambda row: row.call)
        self.makers = _by(file.router, lambda row: row.method)
        self.methods = _by(registering, lambda row: row.method)
        self.decorators = _by(registering, lambda row: row.decorator)
        self.attributes = _by(registering, lambda row: row.attribute)
        self.entries = _first_by(file.route, lambda row: row.function)
        self.direct = _first_by(file.route, lambda row: row.direct)
        self.keywords = [row for row in file.route if row.keyword]
        self.views = _first_by(file.view, lambda row: row.base)
        self.setting_calls = _first_by(file.setting, lambda row: row.call)
        self.setting_methods = _first_by(file.setting, lambda row: row.method)
        self.setting_fields = _first_by(file.setting, lambda row: row.field)
        self.holders = frozenset(map(short, spelled_out(file.holders)))
        self.adapters = frozenset(map(short, spelled_out(file.adapters)))
        self.method_limits = {short(name): tuple(methods) for name, methods in file.method_limits.items()}
        self.packages = {
            row.name: frozenset(name.partition(".")[0] for name in spelled_out(row.call))
            for row in file.router
        }
        """By the router's name."""


@cache
def router_rows() -> RouterRows:
    return RouterRows(msgspec.toml.decode((shipped("policy") / "routers.toml").read_bytes(), type=_File))
