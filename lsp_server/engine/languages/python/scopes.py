"""Which names each function, class and module binds, and which it takes from outside."""

from typing import Literal

Kind = Literal["module", "class", "function", "lambda"]


class LexicalScope:
    __slots__ = ("bound", "globals", "is_generator", "kind", "nonlocals", "used", "wanted_inside")

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.bound: dict[str, int] = {}
        """How many places assign or delete each name."""
        self.used: set[str] = set()
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.wanted_inside: set[str] = set()
        """The names that the scopes inside it take from outside themselves."""
        self.is_generator = False

    def bind(self, name: str) -> None:
        self.bound[name] = self.bound.get(name, 0) + 1

    def own(self) -> set[str]:
        own = set(self.bound)
        return own - self.globals - self.nonlocals if self.globals or self.nonlocals else own

    def shared(self) -> set[str]:
        """Its own variables that live in cells. Of a class's or a module's, only comprehensions' can."""
        if not self.wanted_inside:
            return set()
        captured = self.wanted_inside & self.own()
        return captured if self.kind in ("function", "lambda") else {n for n in captured if "#" in n}

    def wanted(self) -> set[str]:
        """The names that it, or a scope inside it, takes from an enclosing function or the module."""
        return (
            (self.used - self.own()) | (self.wanted_inside - self.shared()) | self.nonlocals
        ) - self.globals
