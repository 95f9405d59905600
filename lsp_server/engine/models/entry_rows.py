"""The rows that say how a framework calls the application."""

from typing import Literal

from lsp_server.engine.models.call_rows import Rendering
from lsp_server.engine.models.rows import Argument, Names, Row, Test


class Entry(Row):
    """How a framework calls the application."""

    name: str
    """The framework."""
    decorator: Names = []
    class_decorator: Names = []
    """The last name of a decorator that gives a class its route."""
    call: Names = []
    """A function that registers `handler` under `route`."""
    handler: Argument = 1
    route: Argument = 0
    base: Names = []
    methods: Names = []
    """Those of a class that derives from `base`."""
    hooks: list[str] = []
    """The methods of such a class that run before each handler, in order."""
    module: Names = []
    """By convention, the public functions of a module with this last name that take a `request`."""
    first_parameter: Names = []
    """Any function with a parameter of this name gets a `request` there."""
    imports: Names = []
    """A guess by name counts only in a file that imports one of these."""
    request: str = ""
    """The type of the first parameter."""
    declared_by: str = ""
    """The class's attribute that names a better type for it, where there is one."""
    skip: int = 0
    """How many leading parameters, after self and the request, are not input."""
    decodes_after_routing: bool = False
    """A route's part is matched before it is percent-decoded, so a `%` in it can stand for anything."""
    inputs: Literal["none", "all", "routed", "validated", "serializer", "resolver"] = "none"
    """routed: those that the route names. validated: the framework enforces their annotations.
    serializer (REST framework), resolver (Graphene): it enforces the fields that the class declares."""
    dependency: Names = []
    """A default or annotation with this call is filled from the function that it names."""
    returns: Literal["data", "html", "variables", "common_variables", "location"] = "data"
    html_with: Test | None = None
    """It returns HTML where this argument of its registration is, or derives from, one of these classes."""
    renders: Rendering | None = None
    """With "variables": `template` is an argument of the decorator, or else an attribute of the class."""
    unrouted_in: str = ""
    """In a file whose path has this word, a function that takes a request and is never used is a handler."""
