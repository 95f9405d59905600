"""Choosing the items that go in, and their order."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field

from lsp_server.bundles.material import Choice, Pin
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.closure import dependencies_first
from lsp_server.workspace.wording import counted

_RELEVANCE_ORDER = ("high", "medium", "low")
_MOST_SUGGESTIONS = 8


class OverBudget(ClaimantError):
    def __init__(self, message: str, fix: str, needed: int) -> None:
        super().__init__(message, fix, code=ErrorCode.LIMIT, field="budget")
        self.needed = needed
        """A budget with which assembly succeeds."""


@dataclass(frozen=True)
class Costs:
    """Tokens. Their sum for any set of items is at least the size of its prompt."""

    frame: int
    item: Callable[[str, Sequence[str]], int]
    """Of an item in its shortest form, after these others."""
    claims: Mapping[str, Mapping[str, int]]
    """For each item, the claims that it was pinned for. A claim on several items is paid for once."""
    exact: Callable[[Sequence[str]], int]
    """The true size of the shortest prompt with these items."""


@dataclass(frozen=True)
class Selection:
    included: dict[str, str]
    """Each id, in the order of the prompt, with why it is there."""
    left_out: dict[str, str]
    priority: list[str]
    """The included items, the most wanted first."""


def with_dependencies(
    pins: Mapping[str, Pin], wanted: Sequence[str], known: Container[str] = ()
) -> list[str]:
    return dependencies_first(wanted, lambda name: pins[name].dependencies, known)


def obstacles(pins: Mapping[str, Pin]) -> dict[str, str]:
    """The items that cannot go in, with why: those that are barred, and all that depend on them."""
    dependants: dict[str, list[str]] = {}
    for name, pin in pins.items():
        for dependency in pin.dependencies:
            dependants.setdefault(dependency, []).append(name)
    blocked = {name: pin.barred for name, pin in pins.items() if pin.barred}
    waiting = list(blocked)
    for cause in waiting:
        for name in dependants.get(cause, ()):
            if name not in blocked:
                blocked[name] = pins[name].passed_over or f"it depends on E{cause}, which is left out"
                waiting.append(name)
    return blocked


@dataclass
class _Selector:
    pins: Mapping[str, Pin]
    costs: Costs
    max_evidence: int | None
    spent: int = 0
    taken: dict[str, str] = field(default_factory=dict)
    paid_claims: set[str] = field(default_factory=set)

    def offer(self, name: str, reason: str, budget: int | None) -> str | None:
        """Take the item with all that it depends on, or say why not."""
        group = with_dependencies(self.pins, [name], self.taken)
        claims = {claim: cost for member in group for claim, cost in self.costs.claims[member].items()}
        unpaid = [cost for claim, cost in claims.items() if claim not in self.paid_claims]
        price = sum(
            self.costs.item(member, [*self.taken, *group[:turn]]) for turn, member in enumerate(group)
        ) + sum(unpaid)
        dependencies = [counted(len(group) - 1, "dependency", "dependencies")] * (len(group) > 1)
        if self.max_evidence is not None and len(self.taken) + len(group) > self.max_evidence:
            return f"it is past the limit of {counted(self.max_evidence, 'item')}{_with(dependencies)}"
        if group and budget is not None and (left := budget - self.costs.frame - self.spent) < price:
            company = _with(dependencies + [counted(len(unpaid), "claim")] * bool(unpaid))
            return f"it needs {counted(price, 'token')}{company}, and {max(left, 0):,} were left"
        self.spent += price
        self.paid_claims.update(claims)
        self.taken |= {member: reason if member == name else f"E{name} depends on it" for member in group}
        return None


def _with(company: list[str]) -> str:
    return f" with {' and '.join(company)}" if company else ""


def select(pins: Mapping[str, Pin], choice: Choice, costs: Costs) -> Selection:
    """High relevance must go in. The rest is taken while it fits: by score if smart, else in order."""
    refused = obstacles(pins)
    wanted = [name for name, pin in pins.items() if not pin.passed_over and name not in refused]
    musts = [name for name in wanted if pins[name].relevance == "high"]
    rest = [name for name in wanted if pins[name].relevance != "high"]
    if choice.smart:
        musts, rest = (sorted(names, key=lambda name: -pins[name].score) for names in (musts, rest))
    else:
        rest.sort(key=lambda name: _RELEVANCE_ORDER.index(pins[name].relevance))

    selector = _Selector(pins, costs, choice.max_evidence)
    for name in musts:
        if why_not := selector.offer(name, "its relevance is high", None):
            refused[name] = why_not
    budget = choice.budget
    if budget is not None and selector.taken and (size := costs.exact(list(selector.taken))) > budget:
        raise _over_budget(size, budget, [name for name in musts if name in selector.taken], pins, costs)
    required = len(selector.taken)
    for name in rest:
        if why_not := selector.offer(name, f"its relevance is {pins[name].relevance}", budget):
            refused[name] = why_not

    def in_order() -> list[str]:
        preferred = [*musts, *rest] if choice.smart else wanted
        return with_dependencies(pins, [name for name in preferred if name in selector.taken])

    # The costs are upper bounds for this tokenizer. The limit must not rest on that alone.
    while budget is not None and selector.taken and (size := costs.exact(in_order())) > budget:
        if len(selector.taken) <= required:
            raise _over_budget(size, budget, [name for name in musts if name in selector.taken], pins, costs)
        refused[selector.taken.popitem()[0]] = "it does not fit the budget"
    included = {name: selector.taken[name] for name in in_order()}
    left_out = {
        name: refused.get(name) or pin.passed_over or "it does not fit the budget"
        for name, pin in pins.items()
        if name not in included
    }
    if not included:
        raise _nothing_chosen(left_out, wanted, pins, choice, costs)
    return Selection(included, left_out, list(selector.taken))


def _over_budget(
    size: int, budget: int, musts: list[str], pins: Mapping[str, Pin], costs: Costs
) -> ClaimantError:
    selector = _Selector(pins, costs, None)
    dropped = [name for name in musts if selector.offer(name, "", budget)]
    dropped = [name for name in dropped if name not in selector.taken]
    named = [
        f"E{name} at {pins[name].place} ({counted(costs.item(name, ()), 'token')})"
        for name in dropped[:_MOST_SUGGESTIONS]
    ]
    more = f" and {len(dropped) - len(named)} more" * (len(dropped) > len(named))
    fix = f"Raise the budget to {size}"
    if dropped:
        fix += (
            f", or drop {', '.join(named)}{more}: lower their relevance, toggle them off or pin fewer lines"
        )
    return OverBudget(
        f"What must go in (the task, high-relevance items and their dependencies) takes {size:,} tokens, "
        f"and the budget is {budget:,}. Nothing was written.",
        f"{fix}.",
        size,
    )


def _nothing_chosen(
    left_out: dict[str, str], wanted: list[str], pins: Mapping[str, Pin], choice: Choice, costs: Costs
) -> ClaimantError:
    for smallest in sorted(wanted, key=lambda name: (len(pins[name].dependencies), costs.item(name, ()))):
        selector = _Selector(pins, costs, choice.max_evidence)
        if choice.budget is not None and not selector.offer(smallest, "", None):
            needed = costs.frame + selector.spent
            return OverBudget(
                f"No item fits the budget of {counted(choice.budget, 'token')}. Nothing was written.",
                f"Raise the budget to {needed} for E{smallest} at {pins[smallest].place} alone, "
                "or drop some of its lines.",
                needed,
            )
    reasons = [
        f"E{name} at {pins[name].place}: {why}" for name, why in list(left_out.items())[:_MOST_SUGGESTIONS]
    ]
    more = f"; and {len(left_out) - len(reasons)} more" * (len(left_out) > len(reasons))
    return ClaimantError(
        f"Every item is left out ({'; '.join(reasons)}{more}).",
        "Loosen the filters, or activate an item.",
        code=ErrorCode.NOT_FOUND,
    )
