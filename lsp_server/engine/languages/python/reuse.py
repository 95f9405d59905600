"""Takes the functions that an edit left alone from the file's earlier IR.

A function that is in no other function shares no variable with its surroundings, so its IR depends
only on its own text and on its key.
"""

import hashlib
from collections.abc import Iterator

from lsp_server.engine import ir
from lsp_server.engine.ir.places import Places, shifted


class KeyChanged(Exception):
    """A function has the same text as before, but a namesake has come or gone ahead of it."""


class Earlier:
    def __init__(self, module: ir.Module | None) -> None:
        self._module = module or ir.Module({}, {})
        self._keys = {origin.digest: key for key, origin in self._module.origins.items()}
        self._inner: dict[str, list[str]] = {}
        outer = None
        for key in self._module.functions:
            if key in self._module.origins:
                outer = key
            if outer is not None and (key == outer or key.startswith(f"{outer}.")):
                self._inner.setdefault(outer, []).append(key)

    def origin(self, digest: bytes) -> ir.Origin | None:
        return self._module.origins[self._keys[digest]] if digest in self._keys else None

    def moved(self, origin: ir.Origin, key: str, line: int) -> Iterator[tuple[ir.Function, Places]]:
        """The function and those inside it, with their places now that it starts at `line`."""
        if self._keys[origin.digest] != key:
            raise KeyChanged
        for inner in self._inner[key]:
            yield self._module.functions[inner], shifted(self._module.places[inner], line - origin.line)


def digest_of(classes: str, text: str, parsed_as: bytes) -> bytes:
    return hashlib.sha256(f"{classes}\0{text}".encode("utf-8", "surrogatepass") + parsed_as).digest()[:16]
