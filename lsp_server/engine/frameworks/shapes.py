"""What a framework makes of a request's input before a handler gets it, as a tree."""

from typing import Literal, NamedTuple

from msgspec import Struct

from lsp_server.engine.resolve.symbols import Atom, Unit


class Shape(Struct, frozen=True, gc=False):
    pass


class Doubt(NamedTuple):
    """A step that the input passes, which may or may not stop an attack."""

    note: str
    assumption: str


class Validator(NamedTuple):
    """A function of the workspace that the framework calls with the input, and that may refuse it."""

    unit: Unit
    parameter: str
    converts: bool = True
    """The handler gets its result."""


class Text(Shape, frozen=True):
    """The input itself."""

    types: tuple[Atom, ...] = ()
    """What it is an instance of, where that is known."""
    matches: tuple[tuple[str, Literal["fullmatch", "search"]], ...] = ()
    """Regular expressions that it has passed."""
    is_converted: bool = False
    """It has become a number or a choice. That stops injections, but it is still the caller's value."""
    validators: tuple[Validator, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    harmless: tuple[str, ...] = ()
    """The claim types for which it is no source."""
    is_path: bool = False
    """It is the path of a file that the sender has uploaded."""


class Closed(Shape, frozen=True):
    """A value with none of the input's text in it."""

    types: tuple[Atom, ...] = ()


class Request(Shape, frozen=True):
    """An object that the rows of its types describe."""

    types: tuple[Atom, ...]


class Described(Shape, frozen=True):
    """A dict that holds input under these keys, each of which the rows name as an attribute of `type`."""

    type: str
    keys: tuple[str, ...]


class Record(Shape, frozen=True):
    """An instance, each of whose fields is made from the input's part of that name."""

    unit: Unit
    fields: tuple[tuple[str, Shape], ...]


class Constructed(Shape, frozen=True):
    """What calling a class gives. Each keyword argument is made from the input's part of that name."""

    unit: Unit
    arguments: tuple[tuple[str, Shape], ...]


class Items(Shape, frozen=True):
    """A list."""

    element: Shape


class Keyed(Shape, frozen=True):
    """A dict, each of whose known items is made from the input's part of that name."""

    items: tuple[tuple[str, Shape], ...]
    rest: Shape


class Provided(Shape, frozen=True):
    """What a function returns or yields, when the framework calls it as a handler."""

    unit: Unit
    types: tuple[Atom, ...]
    """For where that is not known."""


class Either(Shape, frozen=True):
    options: tuple[Shape, ...]


def either(options: list[Shape]) -> Shape:
    distinct = tuple(dict.fromkeys(options))
    return distinct[0] if len(distinct) == 1 else Either(distinct)
