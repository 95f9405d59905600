"""The usual spelling of a library's name, which may be importable by several paths."""

from collections.abc import Iterable

from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import spelled_out


class Aliases:
    def __init__(self, files: Iterable[LibraryFile]) -> None:
        self.usual = {
            name: usual.replace("*", name.rpartition(".")[2])
            for file in files
            for spelling, usual in file.alias.items()
            for name in spelled_out(spelling)
        }
        """For each other spelling."""

    def member(self, owner: str, name: str) -> str:
        """The usual spelling of `owner.name`."""
        return self.of(f"{owner}.{name}" if owner and owner != "builtins" else name)

    def of(self, name: str) -> str:
        """The usual spelling of a name in a row."""
        return self.usual.get(name, name)
