"""Gives data the guarantee of a sanitizer, or of a test that it has passed."""

from collections.abc import Iterable

from lsp_server.engine.models.alphabets import ASCII
from lsp_server.engine.models.needs import Protection
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Step, Taints, restated, stepped


def made_of(frame: Frame, characters: Iterable[str], *shapes: str) -> Protection:
    return frame.library.needs.met_by(frozenset(characters), shapes)


def without(frame: Frame, characters: Iterable[str], *shapes: str) -> Protection:
    return made_of(frame, ASCII.difference(characters), *shapes)


def protected(frame: Frame, taints: Taints, protection: Protection) -> Taints:
    safe, encoded, blocked = protection
    if blocked:
        taints = stepped(taints, partial_step(frame))
    return restated(taints, safe=safe, encoded=encoded, blocked=blocked) if any(protection) else taints


def blocked(frame: Frame, taints: Taints, mask: int) -> Taints:
    """After something that may stop attacks on these templates, in any place."""
    return protected(frame, taints, Protection(blocked=frame.library.needs.whole(mask)))


def filtered(frame: Frame, taints: Taints, left: Protection, blocklisted: int) -> Taints:
    """After characters were removed. Where that meets no need, it is a blocklist, and may still be enough."""
    undecided = blocklisted & ~frame.library.needs.whole(left.encoded | left.blocked)
    return blocked(frame, protected(frame, taints, left), undecided)


def partial_step(frame: Frame) -> Step:
    return Step(frame.unit, frame.index, "a check that may not stop every attack", against=True)
