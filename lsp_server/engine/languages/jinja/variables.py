"""What each name in a template refers to, as its tags open and close scopes."""

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.syntax import Node

GIVEN = "<variables>"
"""The first parameter of a template and of each macro: the dict that it is rendered with."""
# Frameworks add it to every template, unless the caller passes its own.
_AMBIENT = ("request",)


class Variables:
    def __init__(self, macros: set[str]) -> None:
        self.frames: list[dict[str, str]] = [{}]
        """For each open scope, the SSA variable that each of its names stands for."""
        self.macros = macros
        self.imported: dict[str, tuple[str, str | None, bool]] = {}
        """A page, the macro taken from it if only one is, and whether it sees this page's variables."""
        self._declared = 0

    def local(self, name: str) -> str | None:
        return next((frame[name] for frame in reversed(self.frames) if name in frame), None)

    def declare(self, name: str, frame: dict[str, str]) -> str:
        self._declared += 1
        frame[name] = f"{name}#{self._declared}"
        return frame[name]

    def read(self, name: str, start: int, end: int) -> Node:
        if local := self.local(name):
            return syntax.Name(start, end, local)
        given = self.given(name, start, end)
        if name not in _AMBIENT:
            return given
        return syntax.Logical(start, end, "or", [given, library("globals", name, start, end)])

    def given(self, key: str, start: int, end: int) -> Node:
        operands: list[Node] = [syntax.Name(start, end, GIVEN), syntax.Value(start, end, key)]
        return syntax.Operation(start, end, Op.ITEM, operands)

    def visible(
        self, start: int, end: int, extra: list[Node] | None = None, frames: int | None = None
    ) -> Node:
        """The dict to hand on: what was given, the variables of the outermost `frames`, and `extra`."""
        entries: list[Node] = []
        for name, local in {k: v for frame in self.frames[:frames] for k, v in frame.items()}.items():
            entries += syntax.Value(start, end, name), syntax.Name(start, end, local)
        entries += extra or ()
        given = syntax.Name(start, end, GIVEN)
        if not entries:
            return given
        return syntax.Display(start, end, "dict", [syntax.Starred(start, end, "**", given), *entries])

    def macro(self, name: str, member: str | None, start: int, end: int) -> tuple[Node, Node] | None:
        """The macro that `name` or `name.member` calls, and the variables that it is given."""
        if name in self.macros and member is None:
            return syntax.Operation(start, end, Op.FUNCTION, name=name), self.visible(start, end, frames=1)
        page, taken, sees_variables = self.imported.get(name, ("", None, False))
        if not page or (taken is None) == (member is None):
            return None
        given = self.visible(start, end) if sees_variables else syntax.Display(start, end, "dict", [])
        return syntax.Operation(start, end, Op.IMPORT, name=f"page:{page}", value=taken or member), given


def library(group: str, name: str, start: int, end: int) -> Node:
    """A filter, a test, a tag or a global. What each does is data, as for any library."""
    return syntax.Operation(start, end, Op.IMPORT, name=f"template.{group}", value=name)
