"""The shipped rows together with a user's, which may also name what the workspace defines."""

from dataclasses import replace as copied

from msgspec.structs import replace

from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library import Behaviour, Library
from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import shipped_libraries, shipped_templates, spelled_out
from lsp_server.engine.models.rows import Names, Source
from lsp_server.engine.models.users_files import UsersFiles, described
from lsp_server.engine.models.validation import names_in, rows_in


class UsersLibrary(Library):
    def __init__(self, shipped: Library, files: UsersFiles, *, is_trusted: bool) -> None:
        """Unless `is_trusted`, the user's rows can only add claims."""
        self._shipped, self._is_trusted = shipped, is_trusted
        templates, libraries = files if is_trusted else _without_suppressions(files, shipped)
        # The user's come first, since a name's first model counts.
        plain = [replace(file, source=[], sanitizer=[], condition=[]) for file in libraries]
        super().__init__(list(shipped_templates()), templates, [*plain, *shipped_libraries()])
        for file in libraries:
            self._add_own(file)
        self.has_users_rows = True
        # An import of one of these is not looked for all over the workspace, so none may be its own.
        self.packages = shipped.packages
        names = [name for _, row in rows_in([*templates, *libraries]) for name in names_in(row)]
        self.with_rows = shipped.packages | {name.partition(".")[0] for name in names}

    def _add_own(self, file: LibraryFile) -> None:
        for source in file.source:
            harmless = sum(self.kinds[name].bit for name in set(source.harmless))
            self._add_source(source, self.web_input & ~harmless, is_users=True)
        for sanitizer in file.sanitizer:
            self._add("sanitizers", sanitizer.call, sanitizer, self.injections, True)
        for condition in file.condition:
            self._add("conditions", condition.call, condition, self.injections, True)

    def _add(self, slot: str, names: Names, row: object, mask: int, is_users: bool = False) -> None:
        """A user's glob may start with any import path."""
        usual = [self.aliases.of(name) for name in spelled_out(names)] if is_users else names
        super()._add(slot, usual, row, mask, is_users)

    def _gather(self, name: str, users_only: bool) -> Behaviour | None:
        # A module of the workspace may have a name that is also an alias.
        found = super()._gather(self.aliases.of(name), users_only)
        if found is None or found.guessed or users_only:
            return found
        shipped = self._shipped.behaviour(name)
        if shipped and shipped.guessed and not (found.call or found.sanitizers):
            return _with_guesses(found, shipped)
        # What is read from a source has no type, which would hide the rows of its members.
        is_new_source = found.attribute_sources and not (shipped and shipped.attribute_sources)
        if is_new_source and not self._is_trusted and name in described(self._shipped):
            return copied(found, attribute_sources=[])
        return found


def _with_guesses(found: Behaviour, guessed: Behaviour) -> Behaviour:
    """A source or a sink says too little of a method to rule out what its name suggests."""
    doubt = f"`{found.name.rpartition('.')[2]}` is what its name suggests"
    sinks = [(replace(sink, assumes=sink.assumes or doubt), bit) for sink, bit in guessed.sinks]
    return copied(found, call=guessed.call, sinks=[*found.sinks, *sinks])


def _without_suppressions(files: UsersFiles, shipped: Library) -> UsersFiles:
    templates = [
        replace(
            template, source=list(map(_unnarrowed, template.source)), sanitizer=[], condition=[], program=[]
        )
        for template in files.templates
    ]
    libraries = [
        LibraryFile(
            source=list(map(_unnarrowed, file.source)),
            setting=file.setting,
            entry=[entry for entry in file.entry if _is_for_a_new_framework(entry, shipped)],
        )
        for file in files.libraries
    ]
    return UsersFiles(templates, libraries)


def _unnarrowed(source: Source) -> Source:
    """These keys would also narrow the shipped sources of the same name."""
    return replace(source, closed_parts=[], routed=False)


def _is_for_a_new_framework(entry: Entry, shipped: Library) -> bool:
    """Any other could take the place of a shipped one, and say that a handler gets no input."""
    names = [name for key in (entry.decorator, entry.call, entry.base) for name in spelled_out(key)]
    packages = [name.partition(".")[0] for name in names]
    conventions = (entry.module, entry.first_parameter, entry.class_decorator, entry.any_method, entry.marker)
    is_by_convention = any(conventions) or entry.signature or entry.parameter or entry.raw_paths or not names
    if is_by_convention or any(entry.name == one.name for one in shipped.entries):
        return False
    return all(one.isidentifier() and one not in shipped.packages for one in packages)
