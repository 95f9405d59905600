"""What a passed test establishes about a value, and about the whole that the value is a part of."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from string import digits

from msgspec.structs import replace

from lsp_server.engine.models.library import Library
from lsp_server.engine.models.needs import Protection
from lsp_server.engine.taint.domain.checks import Check
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    ELEMENT,
    Identity,
    Part,
    Source,
    Taint,
    Taints,
    Via,
)
from lsp_server.engine.taint.python import protection

WITHOUT = "without "
"""Starts the name of a text from which the characters that follow were taken."""
_SAME_TEXT = frozenset(("str", "lower", "upper", "casefold", "strip", "lstrip", "rstrip", "encode", "decode"))


def clearing(frame: Frame, taints: Taints, mask: int) -> list[Check]:
    """These values are safe; so is a whole that differs only in case, or whose deciding part this is."""
    checks = []
    for taint in taints if mask else ():
        identity, cleared, decided = taint.identity, mask, False
        checks.append(Check(identity, cleared))
        while isinstance(identity, Part):
            key = identity.key
            name = key.name if isinstance(key, Via) else key
            if name in _deciding_parts(frame.library):
                frame.need_marks((taint,), Need.RESOLVED_PATH)
            if deciding := _decided_by(frame.library, name, taint) & mask:
                cleared, decided = deciding, True
            elif isinstance(key, Via) and key.name.startswith(WITHOUT):
                # The whole is this with those characters in it.
                met = protection.made_of(frame, key.name.removeprefix(WITHOUT) + digits).encoded
                whole = replace(taint, identity=identity.whole)
                checks += guaranteeing(
                    frame, (whole,), Protection(encoded=met & frame.library.needs.whole(cleared))
                )
                break
            elif name == "scheme" and isinstance(parsed := identity.whole, Part):
                checks.append(Check(parsed.whole, 0, encoded=frame.library.needs.placement("link").places))
                break
            elif not (isinstance(key, Via) and key.index is None and (decided or name in _SAME_TEXT)):
                break
            identity = identity.whole
            checks.append(Check(identity, cleared))
    return checks


def guaranteeing(frame: Frame, taints: Taints, guarantee: Protection) -> list[Check]:
    """These values have passed a test that gives this guarantee."""
    safe, met, blocked = guarantee
    checks, step = clearing(frame, taints, safe), protection.partial_step(frame) if blocked else None
    for taint in taints if met or blocked else ():
        identity, encoded = taint.identity, met
        checks.append(Check(identity, 0, blocked, step, encoded))
        while isinstance(identity, Part) and isinstance(key := identity.key, Via):
            if key.name.startswith(WITHOUT):
                encoded &= protection.made_of(frame, key.name.removeprefix(WITHOUT)).encoded
            elif key.index is not None or key.name not in _SAME_TEXT:
                break
            identity = identity.whole
            checks.append(Check(identity, 0, blocked, step, encoded))
    return checks


def emptiness(frame: Frame, taints: Taints, mask: int) -> list[Check]:
    """What is empty is safe, but not a URL with an empty host: a browser follows `///host`."""
    taints = tuple([taint for taint in taints if type(taint.origin) is Source or _is_derived(taint.identity)])
    url = mask & frame.library.placed["url"]
    checks = clearing(frame, taints, mask & ~url)
    for check in clearing(frame, taints, url):
        is_whole = any(_is_above_a_host(frame, taint, check.identity) for taint in taints)
        doubtful = Check(
            check.identity, 0, frame.library.needs.whole(check.safe), protection.partial_step(frame)
        )
        checks.append(doubtful if is_whole else check)
    return checks


def _is_derived(identity: Identity) -> bool:
    while isinstance(identity, Part):
        if isinstance(identity.key, Via) and identity.key.name != ELEMENT:
            return True
        identity = identity.whole
    return False


def _is_above_a_host(frame: Frame, taint: Taint, whole: Identity) -> bool:
    identity = taint.identity
    while isinstance(identity, Part) and identity != whole:
        name = identity.key.name if isinstance(identity.key, Via) else identity.key
        if _decided_by(frame.library, name, taint) & frame.library.placed["url"]:
            return True
        identity = identity.whole
    return False


def blocking(frame: Frame, taints: Taints, mask: int) -> list[Check]:
    checks, mask = [], frame.library.needs.whole(mask)
    for taint in taints if mask else ():
        identity = taint.identity
        checks.append(Check(identity, 0, mask, protection.partial_step(frame)))
        while isinstance(identity, Part) and (isinstance(identity.key, Via) or identity.key == "parts"):
            identity = identity.whole
            checks.append(Check(identity, 0, mask, protection.partial_step(frame)))
    return checks


def of_every_element(checks: Iterable[Check]) -> list[Check]:
    """What holds for each element holds for the whole."""
    lifted = []
    for check in checks:
        identity = check.identity
        if isinstance(identity, Part) and isinstance(identity.key, Via) and identity.key.name == ELEMENT:
            lifted.append(replace(check, identity=identity.whole))
        elif check.blocked:
            lifted.append(Check(identity, 0, check.blocked, check.step))
    return lifted


def contained(frame: Frame, resolved: Taints) -> list[Check]:
    """A resolved path is inside a folder, and so is the path that it was resolved from."""
    checks = []
    for taint in resolved:
        identity = taint.identity
        checks.append(Check(identity, frame.library.placed["path"]))
        while isinstance(identity, Part) and isinstance(identity.key, Via) and identity.key.index is None:
            identity = identity.whole
            checks.append(Check(identity, frame.library.placed["path"]))
    return checks


@lru_cache(maxsize=8)
def _deciding_parts(library: Library) -> dict[object, int]:
    masks: dict[object, int] = defaultdict(int)
    for template, bit in library.kinds.values():
        for part in template.deciding_parts:
            masks[part] |= bit
    return dict(masks)


def _decided_by(library: Library, part: object, taint: Taint) -> int:
    mask = _deciding_parts(library).get(part, 0)
    return mask if taint.status.marks & Mark.RESOLVED_PATH else mask & ~library.placed["path"]
