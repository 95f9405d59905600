"""What can be known for certain about a value."""

from dataclasses import dataclass, replace

from lsp_server.analysis import ir
from lsp_server.analysis.folding import common_start
from lsp_server.analysis.program.symbols import Atom, Unit

NUMBER, SHELL_QUOTED, HTML_ESCAPED, TRUSTED = "\0", "\1", "\2", "\3"
"""In a pattern: the digits of some number, sanitized input, and text made from literals."""
CHOSEN = "chosen"
"""Among a value's characters: some of it is text that an attacker wrote, from a harmless alphabet."""
_MARKERS = str.maketrans(dict.fromkeys((NUMBER, SHELL_QUOTED, HTML_ESCAPED), TRUSTED))
_MAX_PATTERNS = 8
_MAX_LENGTH = 4000


@dataclass(frozen=True)
class Unsafe:
    reason: str


@dataclass(frozen=True)
class Exact:
    value: ir.Constant
    kind: type
    is_firm: bool = True
    """False for a setting or a flag, which a reader may change: it decides no branch."""


@dataclass(frozen=True)
class Clean:
    """A string, bytes or a number that fits one of the patterns."""

    patterns: frozenset[str]
    characters: frozenset[str] = frozenset()
    """Those of the literals in it, and NUMBER if a number is."""


@dataclass(frozen=True)
class Box:
    """A container that this function made. Its `Contents` are in the state, unless it has escaped."""

    address: int


@dataclass(frozen=True)
class Contents:
    """Also a value of its own: a container that nothing can change."""

    kind: str
    items: tuple[tuple[object, "Known"], ...] | None
    """By key or position, where those are known."""
    any_value: "Known | None" = None
    any_key: "Known | None" = None


@dataclass(frozen=True)
class Symbol:
    atom: Atom


@dataclass(frozen=True)
class Fresh:
    """An instance of exactly this class."""

    unit: Unit


Known = Unsafe | Exact | Clean | Box | Contents | Symbol | Fresh

SOME_NUMBER = Clean(frozenset({NUMBER}), frozenset({NUMBER}))


def exact(value: ir.Constant, is_firm: bool = True) -> Exact:
    return Exact(value, type(value), is_firm)


def as_clean(value: Known) -> Clean | Unsafe:
    if isinstance(value, Exact):
        text = value.value.decode("latin-1") if isinstance(value.value, bytes) else str(value.value)
        return Clean(frozenset({text.translate(_MARKERS)}), frozenset(text) - {NUMBER})
    return value if isinstance(value, Clean | Unsafe) else Unsafe("an object is turned into text")


def is_sanitized(value: Clean) -> bool:
    return any(SHELL_QUOTED in pattern or HTML_ESCAPED in pattern for pattern in value.patterns)


def concatenated(parts: list[Known]) -> Clean | Unsafe:
    patterns, characters = {""}, frozenset[str]()
    for part in map(as_clean, parts):
        if isinstance(part, Unsafe):
            return part
        result = _bounded(
            Clean(frozenset(a + b for a in patterns for b in part.patterns), characters | part.characters)
        )
        if isinstance(result, Unsafe):
            return result
        patterns, characters = set(result.patterns), result.characters
    return Clean(frozenset(patterns), characters)


def reworked(parts: list[Known]) -> Clean | Unsafe:
    """Some text made from these in a way that is not followed, which no sanitizer survives."""
    whole = concatenated(parts)
    if isinstance(whole, Unsafe):
        return whole
    if is_sanitized(whole):
        return Unsafe("sanitized text is changed afterwards")
    return Clean(frozenset({TRUSTED}), whole.characters)


def either(first: Known, second: Known, *, widen: bool = False) -> Known:
    if first == second or isinstance(first, Unsafe):
        return first
    if isinstance(second, Unsafe):
        return second
    if isinstance(first, Contents) and isinstance(second, Contents):
        return either_contents(first, second, widen=widen) or Unsafe("it may be one of several containers")
    one, other = as_clean(first), as_clean(second)
    if isinstance(one, Unsafe) or isinstance(other, Unsafe):
        return Unsafe("it may be one of several objects")
    both = Clean(one.patterns | other.patterns, one.characters | other.characters)
    if widen and not other.patterns <= one.patterns:
        # Numbers that a loop keeps changing are any number.
        is_counter = NUMBER in one.patterns or (
            isinstance(second, Exact) and isinstance(second.value, int | float)
        )
        return _widened(replace(both, characters=both.characters | {NUMBER}) if is_counter else both)
    return _bounded(both)


def either_contents(first: Contents, second: Contents, *, widen: bool = False) -> Contents | None:
    if first == second:
        return first
    if first.kind != second.kind:
        return None
    if (
        first.items is not None
        and second.items is not None
        and [key for key, _ in first.items] == [key for key, _ in second.items]
    ):
        pairs = zip(first.items, second.items, strict=True)
        return Contents(first.kind, tuple((key, either(a, b, widen=widen)) for (key, a), (_, b) in pairs))
    values, keys = [any_value(first), any_value(second)], [any_key(first), any_key(second)]
    return Contents(first.kind, None, any_of(values, widen=widen), any_of(keys, widen=widen))


def any_of(values: list[Known | None], *, widen: bool = False) -> Known | None:
    """None stands for no value at all."""
    result = None
    for value in values:
        result = value if result is None else result if value is None else either(result, value, widen=widen)
    return result


def any_value(contents: Contents) -> Known | None:
    return contents.any_value if contents.items is None else any_of([value for _, value in contents.items])


def any_key(contents: Contents) -> Known | None:
    if contents.items is None or contents.kind != "dict":
        return contents.any_key
    return any_of([exact(key) for key, _ in contents.items])  # type: ignore[arg-type]


def any_element(contents: Contents) -> Known | None:
    return any_key(contents) if contents.kind == "dict" else any_value(contents)


def infirm(value: Known) -> Known:
    if isinstance(value, Contents):
        items = value.items and tuple((key, infirm(held)) for key, held in value.items)
        return Contents(
            value.kind,
            items,
            value.any_value and infirm(value.any_value),
            value.any_key and infirm(value.any_key),
        )
    return Exact(value.value, value.kind, is_firm=False) if isinstance(value, Exact) else value


def _bounded(value: Clean) -> Clean | Unsafe:
    is_small = len(value.patterns) <= _MAX_PATTERNS and all(len(one) <= _MAX_LENGTH for one in value.patterns)
    return value if is_small else _widened(value)


def _widened(value: Clean) -> Clean | Unsafe:
    if is_sanitized(value):
        return Unsafe("sanitized text is put together in too many ways")
    start = common_start(value.patterns).partition(TRUSTED)[0][: _MAX_LENGTH // 2]
    return Clean(frozenset({start + TRUSTED}), value.characters)
