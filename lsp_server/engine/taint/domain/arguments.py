"""A call's arguments."""

from msgspec import Struct

from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.rows import Argument
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, join_all


class Arguments(Struct, gc=False):
    positional: list[Value] = []
    keywords: dict[str, Value] = {}
    more: Value | None = None
    """Any of the further positional arguments, where their number is unknown."""
    more_keywords: Value | None = None
    receiver: Value | None = None
    """For a library's method. A function of the workspace gets it as its first argument."""

    def after(self, *first: Value) -> "Arguments":
        return Arguments([*first, *self.positional], self.keywords, self.more, self.more_keywords)

    def on(self, receiver: Value) -> "Arguments":
        return Arguments(self.positional, self.keywords, self.more, self.more_keywords, receiver)

    def values(self) -> list[Value]:
        spread = [value for value in (self.more, self.more_keywords) if value is not None]
        return [*self.positional, *self.keywords.values(), *spread]

    def pick(self, argument: Argument | None) -> list[Value]:
        """The values that a row means."""
        wanted = choices(argument)
        found = []
        for one in wanted:
            if one == "*":
                found += self.values()
            elif one == "self":
                found += [self.receiver] if self.receiver else []
            elif isinstance(one, str):
                found += [self.keywords[one]] if one in self.keywords else []
            elif one < len(self.positional):
                found.append(self.positional[one])
        if found:
            return found
        spread = (
            self.more if isinstance(one, int) else self.more_keywords for one in wanted if one != "self"
        )
        return [value for value in spread if value is not None]

    def first(self) -> Value:
        """Whether it is given by position or by keyword."""
        return self.get(0) or next(iter(self.keywords.values()), None) or UNKNOWN

    def get(self, argument: Argument | None) -> Value | None:
        found = self.pick(argument)
        return None if not found else found[0] if len(found) == 1 else join_all(found)
