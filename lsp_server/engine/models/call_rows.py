"""The rows that say what a library's function or attribute does with data."""

from typing import Literal

from lsp_server.engine.models.rows import Argument, Names, Row, Test


class Slot(Row):
    """Which arguments make the key, and which is the value, when an object is used as a container."""

    key: list[int] = []
    value: Argument | None = None
    place: str = ""
    """A store that all requests share, such as "cache", in place of the receiver."""


class Callback(Row):
    function: Argument = 0
    """A function, or the name of one."""
    method: str = ""
    """`function` is an object, and this method of it is called. With a final `*`, any that starts so."""
    spread: Argument | None = None
    """A sequence that holds its arguments."""
    keywords: Argument | None = None
    following: bool = False
    """It gets the arguments that follow it too. It does anyway where there is no `spread`."""
    adds: int = 0
    """How many arguments the library puts first."""

    @property
    def passes_following(self) -> bool:
        return self.following or self.spread is None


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
    shared: bool | Literal["session", "config"] = False
    """It is one object, which every function that handles a request reads and writes. A name says that it
    is that mapping, whichever attribute leads to it."""
    is_user: bool = False
    """It is the record of whoever is signed in."""
    sets_page_global: tuple[Argument, str] | None = None
    """An argument that later pages can show, and the variable or function that gives it to them."""
    stores: Slot | None = None
    loads: Slot | None = None
    calls: Callback | None = None
    renders: Rendering | None = None
    escaping_argument: str = ""
    """The keyword that says whether its own pages, and all that are rendered "by_setting", are escaped."""
