"""How many of the calls in the solved functions were resolved."""

from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.flow.results import Solution
from lsp_server.engine.taint.search.closures import Solutions


class CallCount:
    """A call counts as resolved if it is for any of its function's callers."""

    def __init__(self) -> None:
        self.total = self.resolved = 0
        self._units: dict[int, Unit] = {}
        """By the solution's `id`, which stays its own since `_solutions` holds it."""
        self._solutions: dict[Unit, dict[int, Solution]] = {}

    def update(self, solutions: Solutions) -> None:
        """Counts again only in the functions whose solutions have changed."""
        now = dict(zip(map(id, solutions.values()), solutions, strict=True))
        gone, new = self._units.keys() - now.keys(), now.keys() - self._units.keys()
        changed = {self._units[one] for one in gone} | {now[one][0] for one in new}
        self._count(changed, -1)
        for one in gone:
            del self._solutions[self._units.pop(one)][one]
        for one in new:
            unit = self._units[one] = now[one][0]
            self._solutions.setdefault(unit, {})[one] = solutions[now[one]]
        self._count(changed, 1)
        for unit in changed:
            if not self._solutions[unit]:
                del self._solutions[unit]

    def _count(self, units: set[Unit], sign: int) -> None:
        for unit in units:
            calls = [solution.outputs.calls for solution in self._solutions.get(unit, {}).values()]
            self.total += sign * len({index for own in calls for index in own})
            self.resolved += sign * len({index for own in calls for index in own if own[index]})
