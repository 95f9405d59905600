"""Regular expressions as guards and as filters."""

import re
from collections.abc import Hashable

from lsp_server.engine.languages.places import fixes_host, fixes_scheme
from lsp_server.engine.models.alphabets import ASCII, Alphabet, alphabet_of
from lsp_server.engine.models.backtracking import is_exponential
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.needs import Protection
from lsp_server.engine.resolve.symbols import Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import Taints, exposed, projected
from lsp_server.engine.taint.domain.values import (
    ANY_TEXT,
    NULL,
    UNKNOWN,
    Value,
    only_constant,
    only_string,
    pattern_of,
)
from lsp_server.engine.taint.library import sinks
from lsp_server.engine.taint.python import containers, establishing, guards, objects, placement, protection

_MATCH = Lib("re.Match", instance=True)
_FLAGS = {f"re.{name}": int(flag) for name, flag in re.RegexFlag.__members__.items()}
_BACKTRACKS = ", whose pattern can backtrack for exponential time"


def call(frame: Frame, name: str, arguments: Arguments) -> Value:
    method = name.rpartition(".")[2]
    compiled = frame.pointees(arguments.receiver) if arguments.receiver else []
    if ".Pattern." in name:
        kept = compiled[0].fields if len(compiled) == 1 else {}
        pattern, flags = kept.get(0) or kept.get("pattern"), kept.get(1) or kept.get("flags")
        arguments = arguments.after(UNKNOWN)
    else:
        pattern, flags = arguments.get([0, "pattern"]), arguments.get([4 if "sub" in method else 2, "flags"])
        if pattern and (pointees := frame.pointees(pattern)):
            pattern, flags = (
                pointees[0].fields.get(0),
                pointees[0].fields.get(1) or pointees[0].fields.get("flags"),
            )
    source = only_constant(pattern)
    frame.need(pattern or UNKNOWN, Need.LITERAL | Need.TYPE | Need.SHAPE)
    text = pattern_of(source) if source else None
    alphabet = alphabet_of(text, _is_multiline(flags)) if text is not None else None
    subject = arguments.get([2 if "sub" in method else 1, "string"]) or UNKNOWN
    if text is not None and (taints := frame.deep_taints(subject)):
        _check_backtracking(frame, name, text, flags, taints)
    if "sub" in method:
        return _substituted(frame, alphabet, subject, arguments)
    library, taints = frame.library, frame.deep_taints(subject)
    matched = frame.derived(taints, "matched here")
    if alphabet and method != "split":
        matched = _made_of(frame, matched, alphabet.characters)
    if method in ("split", "findall", "finditer"):
        return objects.collection(frame, Value((_MATCH,) if method == "finditer" else UNKNOWN.atoms, matched))
    if alphabet is None:
        # Nothing is known of the pattern, so the check may or may not be enough.
        doubtful = tuple(establishing.blocking(frame, taints, library.injections))
        return Value((_MATCH, NULL), matched, doubtful, doubtful)
    if_true = establishing.guaranteeing(frame, taints, when_matched(library, alphabet, method))
    if_false = []
    if method == "search" and alphabet.single is not None:
        if_false = establishing.guaranteeing(frame, taints, protection.without(frame, alphabet.single))
    is_allow_list = alphabet.single is not None and len(alphabet.single) > len(ASCII) // 2
    if method == "search" and not alphabet.starts and not is_allow_list:
        if_false += establishing.blocking(
            frame, taints, guards.blocklisted_by(library, [*sorted(alphabet.characters), alphabet.prefix])
        )
    groups: dict[Hashable, Value] = {
        key: Value(UNKNOWN.atoms, _made_of(frame, projected(matched, key, frame.index), characters))
        for key, characters in (alphabet.groups if matched else ())
    }
    if not groups:
        return Value((_MATCH, NULL), matched, tuple(if_true), tuple(if_false))
    found = frame.new(HeapObject(_MATCH, groups, Value(UNKNOWN.atoms, matched)))
    return Value((*found.atoms, NULL), (), tuple(if_true), tuple(if_false))


def group(frame: Frame, arguments: Arguments) -> Value:
    key = arguments.positional[0] if len(arguments.positional) == 1 else UNKNOWN
    return containers.item(frame, arguments.receiver or UNKNOWN, key)


def when_matched(library: Library, alphabet: Alphabet, method: str) -> Protection:
    extension = library.placed["extension"] * (
        alphabet.has_suffix and (alphabet.ends or method == "fullmatch")
    )
    if method == "search" and not alphabet.starts:
        return Protection(extension)
    needs, found = library.needs, Protection()
    if method == "fullmatch" or alphabet.ends:
        found = needs.met_by(alphabet.characters)
        if method != "fullmatch" and alphabet.allows_final_newline:
            # One line break at the very end starts no command, but it does start a header.
            found = found._replace(encoded=found.encoded & ~library.kinds["header_injection"].bit)
    link = needs.placement("link").places * fixes_scheme(alphabet.prefix)
    first = alphabet.prefix[:1] or alphabet.after_prefix or "-"
    start = placement.no_option(library) * (alphabet.refuses_dash or "-" not in first)
    safe = library.placed["url"] * _fixes_host(alphabet) | extension
    return Protection(safe, found.encoded | link | start, found.blocked)


def _check_backtracking(frame: Frame, name: str, pattern: str, flags: Value | None, subject: Taints) -> None:
    known = only_constant(flags)
    if known and isinstance(known.value, int):
        given = known.value
    else:
        given = sum({_FLAGS.get(atom.name, 0) for atom in (flags or UNKNOWN).atoms if isinstance(atom, Lib)})
    if is_exponential(pattern, given, name.rpartition(".")[2]):
        bit = frame.library.kinds["regex_dos"].bit
        # What makes a text harmless as a pattern does not make it so as a subject.
        sinks.record_hit(frame, exposed(subject, bit), bit, name, message=_BACKTRACKS)


def _made_of(frame: Frame, taints: Taints, characters: frozenset[str]) -> Taints:
    return protection.protected(frame, taints, protection.made_of(frame, characters))


def _fixes_host(alphabet: Alphabet) -> bool:
    """`/[a-z]` does, but not `/[^/]`: a browser reads a backslash as a slash, and skips a tab."""
    return fixes_host(alphabet.prefix) or (
        bool(alphabet.after_prefix)
        and all(one.isprintable() and fixes_host(alphabet.prefix + one) for one in alphabet.after_prefix)
    )


def _substituted(frame: Frame, alphabet: Alphabet | None, subject: Value, arguments: Arguments) -> Value:
    replacement = arguments.get([1, "repl"]) or UNKNOWN
    taints = frame.derived(frame.deep_taints(subject), "filtered here")
    written = only_string(replacement)
    if alphabet and alphabet.single is not None and not arguments.pick([3, "count"]):
        is_known = written is not None and "\\" not in written
        left = (
            protection.without(frame, alphabet.single.difference(written or "")) if is_known else Protection()
        )
        is_blocklist = len(alphabet.single) < len(ASCII) // 2
        blocklisted = guards.blocklisted_by(frame.library, sorted(alphabet.single)) if is_blocklist else 0
        taints = protection.filtered(frame, taints, left, blocklisted)
    return Value((ANY_TEXT,), taints + frame.derived(frame.deep_taints(replacement), "put into a string"))


def _is_multiline(flags: Value | None) -> bool:
    """Also where the flags are not known."""
    if flags is None:
        return False
    if known := only_constant(flags):
        return isinstance(known.value, int) and bool(known.value & re.MULTILINE)
    return not all(
        isinstance(atom, Lib) and atom.name not in ("re.M", "re.MULTILINE") for atom in flags.atoms
    )
