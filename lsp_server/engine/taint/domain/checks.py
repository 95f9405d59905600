"""What guards have established about values."""

from collections.abc import Iterable

from msgspec import Struct

from lsp_server.engine.taint.domain.taint import Identity, Part, Step, Taint, Taints, extended

MAX_CHECKS = 64
"""Forgetting the oldest only makes data less safe."""


class Check(Struct, frozen=True, gc=False):
    identity: Identity
    safe: int
    blocked: int = 0
    step: Step | None = None


def checked(taints: Taints, checks: dict[Identity, Check], everything: int) -> Taints:
    """Applies what guards have established about each value, or about a whole that it is part of."""
    result: list[Taint] = []
    changed = False
    for taint in taints:
        identity, status, trace = taint.identity, taint.status, taint.trace
        while True:
            if (check := checks.get(identity)) is not None:
                if check.step and check.blocked & ~status.blocked:
                    trace = extended(trace, (check.step,))
                if check.safe & ~status.safe or check.blocked & ~status.blocked:
                    status = status.changed(safe=check.safe, blocked=check.blocked)
            if type(identity) is not Part:
                break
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
            blocked = (one.safe | one.blocked) & (other.safe | other.blocked) & ~safe
            if safe or blocked:
                common.append(Check(one.identity, safe, blocked, one.step or other.step))
    return common


def all_checks(known: dict[Identity, Check], more: Iterable[Check]) -> dict[Identity, Check]:
    """What holds after both."""
    merged = dict(known)
    for check in more:
        if (old := merged.get(check.identity)) is not None:
            check = Check(
                check.identity, old.safe | check.safe, old.blocked | check.blocked, old.step or check.step
            )
        if check.identity is not None:
            merged[check.identity] = check
    return merged if len(merged) <= MAX_CHECKS else dict(list(merged.items())[-MAX_CHECKS:])
