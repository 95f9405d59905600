"""What guards have established about values."""

from collections.abc import Iterable

from msgspec import Struct

from lsp_server.engine.taint.domain.taint import ELEMENT, Identity, Part, Step, Taint, Taints, Via, extended

MAX_CHECKS = 64
"""Forgetting the oldest only makes data less safe."""


class Check(Struct, frozen=True, gc=False):
    identity: Identity
    safe: int
    blocked: int = 0
    step: Step | None = None
    encoded: int = 0


def checked(taints: Taints, checks: dict[Identity, Check], everything: int) -> Taints:
    """Applies what guards have established about each value, or about a whole that it is part of."""
    result: list[Taint] = []
    changed = False
    for taint in taints:
        identity, status, trace = taint.identity, taint.status, taint.trace
        is_same_text = True
        while True:
            if (check := checks.get(identity)) is not None:
                if check.step and check.blocked & ~status.blocked:
                    trace = extended(trace, (check.step,))
                encoded = check.encoded if is_same_text else 0
                if check.safe & ~status.safe or check.blocked & ~status.blocked or encoded & ~status.encoded:
                    status = status.changed(safe=check.safe, encoded=encoded, blocked=check.blocked)
            if type(identity) is not Part:
                break
            # A function may have put the value into a place whose need it does not meet.
            is_same_text = is_same_text and (type(key := identity.key) is not Via or key.name == ELEMENT)
            identity = identity.whole
        if status is taint.status:
            result.append(taint)
            continue
        changed = True
        if everything & ~status.safe:
            result.append(Taint(taint.origin, status, taint.identity, trace, taint.doubted))
    return tuple(result) if changed else taints


def common_checks(first: Iterable[Check], second: dict[Identity, Check]) -> list[Check]:
    """What holds after either."""
    common = []
    for one in first:
        if (other := second.get(one.identity)) is one:
            common.append(one)
        elif other is not None:
            safe = one.safe & other.safe
            ours, theirs = _met(one), _met(other)
            encoded = (one.encoded | other.encoded) & ours & theirs
            blocked = (one.blocked | other.blocked) & (ours | one.blocked) & (theirs | other.blocked) & ~safe
            if safe or encoded or blocked:
                common.append(Check(one.identity, safe, blocked, one.step or other.step, encoded))
    return common


def _met(check: Check) -> int:
    return check.safe | check.encoded


def all_checks(known: dict[Identity, Check], more: Iterable[Check]) -> dict[Identity, Check]:
    """What holds after both."""
    merged = dict(known)
    for check in more:
        if (old := merged.get(check.identity)) is not None:
            check = Check(
                check.identity,
                old.safe | check.safe,
                old.blocked | check.blocked,
                old.step or check.step,
                old.encoded | check.encoded,
            )
        if check.identity is not None:
            merged[check.identity] = check
    return merged if len(merged) <= MAX_CHECKS else dict(list(merged.items())[-MAX_CHECKS:])
