"""The rows that say what a library's function or attribute does with data."""

from typing import Literal

from lsp_server.engine.models.rows import Argument, Names, Row, Test


class Slot(Row):
    """Which arguments make the key, and which is the value, when an object is used as a container."""

    key: list[int] = []
    value: Argument | None = None


class Callback(Row):
    function: Argument = 0
    spread: Argument | None = None
    """A sequence that holds its arguments. Without it, they are the arguments that follow."""
    keywords: Argument | None = None
    bound_by: str = ""
    """With this keyword in one of its decorators, the function gets one more argument, in first place."""


class Rendering(Row):
    template: Argument = 0
    """A file's name, or an object that keeps one."""
    variables: Argument | None = None
    """A mapping. Keyword arguments are variables too."""
    escapes: bool | Literal["by_setting"] | tuple[str, ...] = True
    """A list gives the endings of the names of the templates that are escaped."""
    inline: bool = False
    """`template` is the text itself."""
    adds: dict[str, str] = {}
    """The variables that the framework adds, each with its type."""


class Model(Row):
    """What a library's function or attribute does with data."""

    call: Names = []
    attribute: Names = []
    type: str = ""
    """Of the result: a library name, "str", "self", "instance" of self, "result" for the call's own name,
    or "=text"."""
    flows: Argument = []
    """The arguments whose data is in the result."""
    verifies: bool = False
    """It raises unless the data's signature is good."""
    unless: list[Test] = []
    """Where `verifies` does not hold."""
    primitive: str = ""
    """A behaviour that the solver has built in."""
    never_returns: bool = False
    may_be_none: bool = False
    quotes_in_errors: Argument = []
    """The arguments that its exceptions repeat."""
    decodes: bool = False
    """It undoes escaping."""
    resolves_path: bool = False
    place: str = ""
    """The data is as harmless in the result as it would be in this place."""
    keeps: bool = False
    """The result remembers its receiver's settings and its own arguments, by position and keyword."""
    shared: bool = False
    """It is one object, which every function that handles a request reads and writes."""
    sets_page_global: tuple[Argument, str] | None = None
    """An argument that later pages can show, and the variable or function that gives it to them."""
    stores: Slot | None = None
    loads: Slot | None = None
    calls: Callback | None = None
    renders: Rendering | None = None
    escaping_argument: str = ""
    """The keyword that says whether its own pages, and all that are rendered "by_setting", are escaped."""
