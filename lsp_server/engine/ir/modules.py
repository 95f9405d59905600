"""A program's IR by path. A restored program decodes only the files that it needs."""

from collections.abc import Iterator, MutableMapping

import msgspec

from lsp_server.engine.ir import Module

decode_module = msgspec.msgpack.Decoder(Module).decode


class Modules(MutableMapping[str, Module]):
    def __init__(self) -> None:
        self.entries: dict[str, Module | bytes] = {}
        """Bytes are msgpack."""

    def __getitem__(self, path: str) -> Module:
        module = self.entries[path]
        if isinstance(module, bytes):
            module = self.entries[path] = decode_module(module)
        return module

    def __setitem__(self, path: str, module: Module) -> None:
        self.entries[path] = module

    def __delitem__(self, path: str) -> None:
        del self.entries[path]

    def __contains__(self, path: object) -> bool:
        return path in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)
