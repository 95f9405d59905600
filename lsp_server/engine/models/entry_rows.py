"""The rows that say how a framework calls the application."""

from typing import Literal

from lsp_server.engine.models.call_rows import Rendering
from lsp_server.engine.models.rows import Argument, Names, Row, Test


class Entry(Row):
    """How a framework calls the application. `docs/entry-points.md` has examples."""

    name: str
    """The framework."""

    # Which functions are handlers.
    decorator: Names = []
    class_decorator: Names = []
    """The last name of a decorator that gives a class its route."""
    call: Names = []
    """A function that registers `handler` under `route`."""
    any_method: Names = []
    """The same for methods of any object of the framework, or of unknown type. They may also decorate."""
    handler: Argument = 1
    route: Argument = 0
    base: Names = []
    marker: str = ""
    """An attribute that publishes the function or the class in which it is true."""
    signature: list[Names] = []
    """The names of a handler's first parameters, after self. With `base`, a method must fit both."""
    methods: Names = []
    """Those of a class that is registered, marked or derived from `base`, or else with the `signature`.
    A `*` alone stands for the public ones."""
    functions: Names = []
    """Those with the `signature` at the top of a file. With neither this nor `methods`, any definition."""
    module: Names = []
    """By convention, the public functions of a module with this last name that take a `request`."""
    parameter: Names = []
    """Any function that reads input from a parameter of this name, for which `named` gives a mapping."""
    first_parameter: Names = []
    """Any function with a parameter of this name gets a `request` there."""
    reads: Names = []
    """A function that uses a member of this name may get input from a client or a connection."""
    unrouted_in: str = ""
    """In a file whose path has this word, a function that takes a request and is never used is a handler."""
    imports: Names = []
    """A guess by name counts only in a file that imports one of these."""
    assumes: str = ""
    """What must hold for its input to be untrusted. It makes a claim `inferred` at best."""

    # What a handler is given.
    request: str = ""
    """The type of the first parameter. With a final `[]` it is a dict, whose keys rows name as attributes."""
    declared_by: str = ""
    """The class's attribute that names a better type for it, where there is one."""
    then: list[str] = []
    """What the next parameters get: a type, "input", "validated" input, or "" for nothing untrusted."""
    named: dict[str, str] = {}
    """The same for the parameters that the framework fills by name."""
    skip: int = 0
    """How many parameters after those are not input."""
    inputs: Literal["none", "all", "routed", "validated", "annotated", "serializer", "resolver"] = "none"
    """routed: those that the route names. validated: the framework enforces their annotations.
    annotated: the same, but an instance of the workspace's own class is not made from input.
    serializer (REST framework), resolver (Graphene): it enforces the fields that the class declares."""
    components: list[Argument] = []
    """The registration's arguments that list the widgets whose values fill the other parameters."""
    closed_parts: list[str] = []
    """The keys of an "input" that the platform fills."""
    harmless: list[str] = []
    """The claim types for which the parameters are no source."""
    dependency: Names = []
    """A default or annotation with this call is filled from the function that it names."""
    has_named_dependencies: bool = False
    """A parameter is filled from the function that the application provides under its name."""
    injected: Names = []
    """A parameter with one of these last names in its annotation is filled by the framework."""
    hooks: list[str] = []
    """The methods of a handler's class that run before it, in order."""
    decodes_after_routing: bool = False
    """A route's part is matched before it is percent-decoded, so a `%` in it can stand for anything."""
    any_path: bool = False
    """Where no route of a handler is known, a request for any path may reach it."""
    raw_paths: Names = []
    """The framework's sources that give a request's path with all the slashes at its start."""

    # What becomes of its result.
    returns: Literal["data", "html", "chunks", "message", "variables", "common_variables", "location"] = (
        "data"
    )
    """chunks: the parts of a body, whose type it has declared. message: a dict with `headers` and `body`."""
    html_with: Test | None = None
    """It returns HTML where this argument of its registration is, or derives from, one of these."""
    data_with: Names = []
    """It returns no HTML where it has a decorator with one of these last names."""
    renders: Rendering | None = None
    """With "variables": `template` is an argument of the decorator, or else an attribute of the class."""
