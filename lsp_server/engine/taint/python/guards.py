"""Checks that make input safe, and blocklists that only try to.

A test's result carries what holds where it is true and where it is false, so a guard works the
same in place, in a variable and in a helper function.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import and_, or_

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.places import HOLE, fixes_host, fixes_scheme
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.needs import Protection
from lsp_server.engine.models.rows import Condition
from lsp_server.engine.resolve.symbols import Const
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.checks import Check
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import Parameter
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    Part,
    Taints,
    is_input,
)
from lsp_server.engine.taint.domain.values import BOOLEAN, Text, Value, only_string, pattern_of
from lsp_server.engine.taint.python import containers, extensions, placement, protection, tables
from lsp_server.engine.taint.python.establishing import (
    blocking,
    clearing,
    contained,
    emptiness,
    guaranteeing,
    of_every_element,
)

_VALIDATOR_WORDS = ("safe", "allowed", "trusted", "permitted")
_URL_WORDS = ("url", "uri", "host", "domain", "redirect")


def outcome(if_true: Iterable[Check] = (), if_false: Iterable[Check] = ()) -> Value:
    return Value(BOOLEAN.atoms, (), tuple(if_true), tuple(if_false))


def blocklisted_by(library: Library, needles: Iterable[str]) -> int:
    return reduce(or_, [_blocklisted_by(library, needle.lower()) for needle in needles], 0)


@lru_cache(maxsize=4096)
def _blocklisted_by(library: Library, needle: str) -> int:
    return sum(
        bit
        for template, bit in library.kinds.values()
        if any(
            entry == needle or (1 < len(entry) < len(needle) < len(entry) + 8 and entry in needle)
            for entry in template.blocklist
        )
    )


def equality(frame: Frame, left: Value, right: Value) -> Value:
    checks, if_false = [], []
    for side, (one, other) in enumerate(((left, right), (right, left))):
        if one.taints and only_string(other) == "":
            checks += emptiness(frame, one.taints, frame.library.everything)
        elif one.taints:
            trusted = _trusted_for(frame, other, one)
            checks += clearing(frame, one.taints + _built_from(frame, side), trusted)
            if trusted == frame.library.injections:
                checks += _of_the_whole(frame, one, side)
            if only_string(other) == "-":
                if_false += _of_first_character(frame, side)
            # As in `basename(name) == name`.
            if met := reduce(and_, [taint.status.encoded for taint in other.taints] or [0]):
                checks += guaranteeing(frame, one.taints, Protection(encoded=met))
    return outcome(checks, if_false)


def _of_the_whole(frame: Frame, part: Value, side: int) -> list[Check]:
    """What a file's name is safe for once its extension is allowed, and a URL once its scheme is."""
    checks = extensions.allowed(frame, side)
    for scheme in [taint.identity for taint in part.taints]:
        if isinstance(scheme, Part) and scheme.key == "scheme" and isinstance(scheme.whole, Part):
            checks.append(Check(scheme.whole.whole, 0, encoded=placement.no_option(frame.library)))
    return checks


def _of_first_character(frame: Frame, side: int) -> list[Check]:
    """Where `text[0]` or `text[:1]` is no dash."""
    code = frame.body.instructions
    if code[frame.index].op is not Op.COMPARE:
        return []
    taken = code[code[frame.index].args[side]]
    bounds = [code[one].value if code[one].op is Op.CONSTANT else HOLE for one in taken.args[1:3]]
    if taken.op not in (Op.ITEM, Op.SLICE) or bounds not in ([0], [0, 1], [None, 1]):
        return []
    return _being_no_option(frame, frame.read(taken.args[0]).taints)


def _being_no_option(frame: Frame, taints: Taints) -> list[Check]:
    return guaranteeing(frame, taints, Protection(encoded=placement.no_option(frame.library)))


def _built_from(frame: Frame, side: int) -> Taints:
    """The data in the parts of an f-string that is compared, as in `f"{scheme}://{netloc}" == ORIGIN`."""
    code = frame.body.instructions
    if (
        code[frame.index].op is not Op.COMPARE
        or (built := code[code[frame.index].args[side]]).op is not Op.CONCAT
    ):
        return ()
    return tuple([taint for part in built.args for taint in frame.read(part).taints])


def ordering(frame: Frame, symbol: str, left: Value, right: Value) -> Value:
    """`set(text) <= ALLOWED`, or a comparison with a number, which raises for text."""
    for one, other in ((left, right), (right, left)):
        if one.taints and all(type(atom) is Const and atom.kind in (int, float) for atom in other.atoms):
            frame.establish(clearing(frame, () if other.taints else one.taints, frame.library.injections))
    small, large = (left, right) if symbol.startswith("<") else (right, left)
    if not frame.pointees(small) or not _is_trusted(frame, large, small):
        return BOOLEAN
    each = clearing(frame, frame.deep_taints(small), frame.library.injections)
    return outcome(of_every_element(each))


def membership(frame: Frame, element: Value, container: Value) -> Value:
    library = frame.library
    if element.taints and _is_trusted(frame, container, element):
        frame.need(container, Need.VALUE)
        if (text := only_string(container)) is not None:
            return outcome(
                guaranteeing(frame, element.taints, protection.made_of(frame, text)),
                blocking(frame, element.taints, blocklisted_by(library, text)),
            )
        whole = _of_the_whole(frame, element, 0)
        if not frame.pointees(container) or tables.may_grow(frame, container):
            return outcome(whole + blocking(frame, element.taints, library.injections))
        members = containers.element(frame, container)
        cleared = emptiness if "" in map(pattern_of, members.atoms) else clearing
        return outcome(
            whole + cleared(frame, element.taints, library.injections),
            blocking(frame, element.taints, blocklisted_by(library, _texts(members))),
        )
    if not container.taints or not _is_trusted(frame, element, container):
        return BOOLEAN
    frame.need(element, Need.LITERAL)
    # An entry of a long blocklist is no longer known, only that it is text.
    mask = library.injections if Text(HOLE) in element.atoms else blocklisted_by(library, _texts(element))
    parents = tuple(
        t for t in container.taints if isinstance(t.identity, Part) and t.identity.key == "parents"
    )
    return outcome(clearing(frame, parents, library.placed["path"]), blocking(frame, container.taints, mask))


def found_in_table(frame: Frame, key: Value, table: Value) -> tuple[Check, ...]:
    """What holds for a key under which a mapping has something, if all its keys are written out."""
    if not key.taints or not (held := frame.pointees(table)):
        return ()
    if all(
        obj.kind == DICT and obj.fields and not obj.keys.atoms and (obj.slot or not obj.is_open)
        for obj in held
    ):
        return membership(frame, key, table).if_true
    return ()


def string_test(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value:
    library, taints = frame.library, receiver.taints
    if name not in ("startswith", "endswith"):
        behaviour = library.behaviour(f"str.{name}")
        return (
            conditions(frame, behaviour.conditions, arguments.on(receiver), BOOLEAN) if behaviour else BOOLEAN
        )
    given = arguments.get(0)
    if not taints or given is None or not _is_trusted(frame, given, receiver):
        return BOOLEAN
    frame.need(given, Need.VALUE)
    frame.need_marks(taints, Need.RESOLVED_PATH)
    options = containers.element(frame, given) if frame.pointees(given) else given
    texts = [pattern_of(atom) or HOLE for atom in options.atoms]
    is_about_options = name == "startswith" and "-" in texts
    undecided = blocklisted_by(library, texts) & ~(library.placed["options"] * is_about_options)
    if_false = blocking(frame, taints, undecided)
    if name == "endswith":
        hosts = tuple(t for t in taints if isinstance(t.identity, Part) and t.identity.key == "hostname")
        is_domain = all(text.startswith(".") for text in texts)
        if_true = clearing(frame, hosts, library.placed["url"] if is_domain else 0)
        return outcome(if_true + clearing(frame, taints, library.placed["extension"]), if_false)
    if_true = clearing(frame, taints, library.placed["url"] if all(map(fixes_host, texts)) else 0)
    if is_about_options:
        if_false += _being_no_option(frame, taints)
    elif not any(text.startswith("-") for text in texts):
        if_true += _being_no_option(frame, taints)
    if all(map(fixes_scheme, texts)):
        if_true += guaranteeing(frame, taints, Protection(encoded=library.needs.placement("link").places))
    resolved = tuple(taint for taint in taints if taint.status.marks & Mark.RESOLVED_PATH)
    # Without a separator at its end, `/srv/data` also admits `/srv/data-private`.
    is_folder = all(text.endswith(("/", "\\")) for text in texts)
    if_true += contained(frame, resolved) if is_folder else blocking(frame, resolved, library.placed["path"])
    return outcome(if_true, if_false)


def conditions(frame: Frame, rows: list[tuple[Condition, int]], arguments: Arguments, result: Value) -> Value:
    for row, mask in rows:
        taints = frame.all_taints(arguments.pick(row.argument))
        if row.needs_resolved_path:
            frame.need_marks(taints, Need.RESOLVED_PATH)
            checks = contained(
                frame, tuple(taint for taint in taints if taint.status.marks & Mark.RESOLVED_PATH)
            )
        else:
            checks = (
                guaranteeing(frame, taints, frame.library.needs.of_row(row, mask))
                if row.has_guarantee or row.partial
                else clearing(frame, taints, mask)
            )
        if row.safe_when == "returns":
            frame.establish(checks)
        elif row.safe_when:
            result = Value(BOOLEAN.atoms, (), (*result.if_true, *checks), result.if_false)
        else:
            result = Value(BOOLEAN.atoms, (), result.if_true, (*result.if_false, *checks))
    return result


def url_validator(frame: Frame, name: str, given: Iterable[Value], result: Value) -> Value:
    """Where a test such as `is_safe_url` is too involved to follow, passing it leaves no certain fault."""
    if not _is_url_validator(name):
        return result
    taints = tuple(taint for value in given for taint in value.taints)
    doubts = blocking(frame, taints, frame.library.placed["url"])
    return Value(result.atoms, result.taints, (*result.if_true, *doubts), result.if_false)


@lru_cache(maxsize=4096)
def _is_url_validator(name: str) -> bool:
    words = set(name.lower().split("_"))
    return not (words.isdisjoint(_VALIDATOR_WORDS) or words.isdisjoint(_URL_WORDS))


def _is_trusted(frame: Frame, value: Value, tested: Value) -> bool:
    return _trusted_for(frame, value, tested) == frame.library.injections


def _trusted_for(frame: Frame, value: Value, tested: Value) -> int:
    """What is stored or configured may serve as an allow-list, and so may a parameter that holds no input."""
    mask, taints = frame.library.injections, frame.deep_taints(value)
    if taints:
        others = frame.deep_taints(tested)
        if any(map(is_input, others)):
            frame.need_marks(taints, Need.UNTRUSTED)
        elif any(type(taint.origin) is Parameter for taint in others):
            frame.need_marks(taints + others, Need.COMPARED)
    for taint in taints:
        if is_input(taint) and not taint.status.marks & Mark.LOCAL:
            mask &= taint.status.safe
    return mask


def _texts(value: Value) -> list[str]:
    return [text for atom in value.atoms if (text := pattern_of(atom))]
