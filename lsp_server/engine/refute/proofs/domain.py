"""What can be known for certain about a value."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from typing import Literal

from lsp_server.engine import ir
from lsp_server.engine.resolve.symbols import Atom, Unit

MAX_ALTERNATIVES = 256


class Hole(StrEnum):
    """In a pattern, a private-use character that stands for input with a guarantee."""

    DIGITS = "\ue000"
    INTEGER = "\ue001"  # It may start with a minus.
    WORD = "\ue002"  # One or more letters, digits, underscores and hyphens.
    HTML_ESCAPED = "\ue003"
    DIGIT_STRING = "\ue004"  # A string that passed a test. DIGITS is a number.
    TRANSLATION = "\ue005"  # Of a literal. Only HTML may hold one.


HOLES = "".join(Hole)
NUMBERS = Hole.DIGITS + Hole.INTEGER + Hole.DIGIT_STRING


@dataclass(frozen=True)
class Unknown:
    reason: str


@dataclass(frozen=True)
class Exact:
    value: ir.Constant
    kind: type
    is_firm: bool = True
    """False for a setting or a flag, which a reader may change: it decides no branch."""


@dataclass(frozen=True)
class Choice:
    """One of several constants."""

    options: frozenset[Exact]


@dataclass(frozen=True)
class Integer:
    may_be_negative: bool = True


@dataclass(frozen=True)
class Text:
    """A string that fits one of the patterns."""

    patterns: frozenset[str]
    repeated: frozenset[str] = frozenset()
    """Fragments that can occur any number of times. The patterns show them up to twice."""


@dataclass(frozen=True)
class Sequence:
    kind: str
    items: tuple["Known", ...]
    rest: "Known | None" = None
    """Any number of these follow the items."""


@dataclass(frozen=True)
class Mapping:
    kind: Literal["dict", "ConfigParser", "Request"]
    entries: tuple[tuple[object, "Known"], ...]
    rest: "tuple[Known, Known] | None" = None
    """Any key and any value, in place of `entries` where the keys are not known one by one."""


@dataclass(frozen=True)
class Box:
    """A mutable container that this function made. Its contents are in the state, unless it has escaped."""

    address: int


@dataclass(frozen=True)
class Symbol:
    atom: Atom


@dataclass(frozen=True)
class Instance:
    """An instance of exactly this class."""

    unit: Unit


@dataclass(frozen=True)
class OwnPath:
    """A place that is fixed by that of a source file, as a path from the workspace's root."""

    path: str
    form: Literal["string", "object", "file", "content"]
    """An "object" is pathlib's, and a "file" is open for reading."""

    @property
    def normalised(self) -> str:
        return posixpath.normpath(self.path)


class Made(Enum):
    """A value of which only its maker is known. Each is its description."""

    MARKUP = "markup already"
    PICKLE = "the result of `pickle.dumps`"
    TEMPORARY_FILE = "a new temporary file"
    TEMPORARY_FOLDER = "a new temporary folder"
    TEMPORARY_PATH = "the path of a new temporary file or folder"


Contents = Sequence | Mapping
Scalar = Exact | Choice | Integer | Text
Known = Unknown | Scalar | Contents | Box | Symbol | Instance | OwnPath | Made
Arguments = dict[int | str, Known]
"""Those of a call, by position or by keyword."""

TOO_MANY = Unknown("the value can be put together in too many ways")
ESCAPED = Unknown("code out of sight can change the container")


def exact(value: ir.Constant, is_firm: bool = True) -> Exact:
    return Exact(value, type(value), is_firm)


def one_of(values: Iterable[Exact]) -> Known:
    options = frozenset(replace(value, is_firm=False) for value in values)
    if len(options) == 1:
        return next(iter(options))
    return Choice(options) if 0 < len(options) <= MAX_ALTERNATIVES else TOO_MANY


def options_of(value: Known | None) -> list[Exact]:
    """Empty unless the value is a constant."""
    if isinstance(value, Choice):
        return sorted(value.options, key=repr)
    return [value] if isinstance(value, Exact) else []


NONE = exact(None)
BOOLEAN = one_of([exact(True), exact(False)])


def is_string(value: Known) -> bool:
    return isinstance(value, Text) or {option.kind for option in options_of(value)} == {str}


def is_integer(value: Known) -> bool:
    return isinstance(value, Integer) or {option.kind for option in options_of(value)} == {int}


def is_mutable(value: Known) -> bool:
    return isinstance(value, Contents) and value.kind not in ("tuple", "frozenset")


def is_literal(value: Known) -> bool:
    """Whether it is a constant, or a container of nothing else."""
    if isinstance(value, Contents):
        return all(is_literal(part) for part in (any_key(value), any_value(value)) if part)
    return isinstance(value, Exact | Choice)


def hole(kind: Hole) -> Text:
    return Text(frozenset({kind.value}))


def as_text(value: Known) -> Text | Unknown:
    """What `str` makes of it."""
    if isinstance(value, Unknown | Text):
        return value
    if isinstance(value, Integer):
        return hole(Hole.INTEGER if value.may_be_negative else Hole.DIGITS)
    patterns = frozenset(str(option.value) for option in options_of(value))
    if not patterns:
        return Unknown("an object is turned into text")
    return (
        Unknown("a literal has a private-use character") if any(map(has_hole, patterns)) else Text(patterns)
    )


def has_hole(pattern: str) -> bool:
    return any(one in pattern for one in HOLES)


def first_unknown(values: Iterable[Known], reason: str) -> Unknown:
    return next((value for value in values if isinstance(value, Unknown)), Unknown(reason))


def either(first: Known, second: Known, *, widen: bool = False) -> Known:
    """With `widen`, a value that is still growing is given up, so that a loop reaches its fixed point."""
    if first == second:
        return first
    if isinstance(first, Sequence) and isinstance(second, Sequence) and first.kind == second.kind:
        return _either_sequence(first, second, widen)
    if isinstance(first, Mapping) and isinstance(second, Mapping) and first.kind == second.kind == "dict":
        return _either_mapping(first, second, widen)
    both = _either_scalar(first, second)
    if not widen or isinstance(both, Unknown | Integer) or both == infirm(first):
        return both
    return Integer() if is_integer(both) else Unknown("the value is built in a loop")


def _either_scalar(first: Known, second: Known) -> Known:
    if options_of(first) and options_of(second):
        return one_of(options_of(first) + options_of(second))
    if is_integer(first) and is_integer(second):
        return Integer(_may_be_negative(first) or _may_be_negative(second))
    one, other = as_text(first), as_text(second)
    if not (is_string(first) and is_string(second) and isinstance(one, Text) and isinstance(other, Text)):
        return first_unknown((first, second), "it may be one of several objects")
    both = Text(one.patterns | other.patterns, one.repeated | other.repeated)
    return both if len(both.patterns) <= MAX_ALTERNATIVES else TOO_MANY


def _may_be_negative(value: Known) -> bool:
    return value == Integer() or any(str(option.value).startswith("-") for option in options_of(value))


def _either_sequence(first: Sequence, second: Sequence, widen: bool) -> Sequence:
    items = tuple(either(a, b, widen=widen) for a, b in zip(first.items, second.items, strict=False))
    rests = [any_of([*one.items[len(items) :], one.rest]) for one in (first, second)]
    return Sequence(first.kind, items, any_of(rests, widen=widen))


def _either_mapping(first: Mapping, second: Mapping, widen: bool) -> Mapping:
    if not (first.rest or second.rest) and list(dict(first.entries)) == list(dict(second.entries)):
        pairs = zip(first.entries, second.entries, strict=True)
        return Mapping("dict", tuple((key, either(a, b, widen=widen)) for (key, a), (_, b) in pairs))
    key = any_of([any_key(first), any_key(second)], widen=widen)
    value = any_of([any_value(first), any_value(second)], widen=widen)
    return Mapping("dict", (), (key, value) if key and value else None)


def any_of(values: Iterable[Known | None], *, widen: bool = False) -> Known | None:
    """None stands for no value at all."""
    result = None
    for value in filter(None, values):
        result = either(result, value, widen=widen) if result else value
    return result


def any_value(contents: Contents) -> Known | None:
    if isinstance(contents, Sequence):
        return any_of([*contents.items, contents.rest])
    return contents.rest[1] if contents.rest else any_of(value for _, value in contents.entries)


def any_key(contents: Contents) -> Known | None:
    if isinstance(contents, Sequence):
        return None
    keys = (exact(key) for key, _ in contents.entries)  # type: ignore[arg-type]
    return contents.rest[0] if contents.rest else any_of(keys)


def any_element(contents: Contents) -> Known | None:
    """What a loop over it gives."""
    if isinstance(contents, Sequence):
        return any_value(contents)
    return any_key(contents) if contents.kind == "dict" else Unknown(f"a {contents.kind} is read in a loop")


def infirm(value: Known) -> Known:
    match value:
        case Exact():
            return replace(value, is_firm=False)
        case Sequence(kind, items, rest):
            return Sequence(kind, tuple(map(infirm, items)), rest and infirm(rest))
        case Mapping(kind, entries, rest):
            entries = tuple((key, infirm(held)) for key, held in entries)
            return Mapping(kind, entries, rest and (infirm(rest[0]), infirm(rest[1])))
    return value
