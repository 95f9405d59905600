"""Reads a user's files: a template has an `id`, and a library file has none."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from lsp_server.engine.facts import TemplateFile
from lsp_server.engine.models.aliases import MAX_LINKS, Aliases
from lsp_server.engine.models.decoding import Fault, converted, parsed, refusal
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.library_file import LibraryFile, with_rows_of
from lsp_server.engine.models.loading import shipped_libraries, shipped_templates, spelled_out
from lsp_server.engine.models.rows import Template
from lsp_server.engine.models.validation import library_faults, names_in, rows_in, template_faults


class UsersFiles(NamedTuple):
    templates: list[Template]
    """With the sinks and patterns of the library files."""
    libraries: list[LibraryFile]


def read_users_files(files: Sequence[TemplateFile], shipped: Library) -> UsersFiles:
    tables = {file: parsed(file) for file in files}
    templates = {file: converted(file, table, Template) for file, table in tables.items() if "id" in table}
    libraries = {file: converted(file, tables[file], LibraryFile) for file in tables if file not in templates}
    known = [*shipped_templates(), *templates.values()]
    for file, template in templates.items():
        _refuse_any(file, template_faults(template, known))
    for file, library in libraries.items():
        _refuse_any(file, library_faults(library, known))
    _check_aliases(libraries, shipped)
    whole = _with_rows(list(templates.values()), list(libraries.values()))
    for file, template in zip(templates, whole, strict=False):
        if not (template.id in shipped.kinds or template.sink or template.pattern):
            fix = "Add one, here or in a library file."
            raise refusal(file, Fault(("id",), "it has no [[sink]], so it could never report anything", fix))
    return UsersFiles(whole, list(libraries.values()))


@cache
def described(shipped: Library) -> frozenset[str]:
    """The names that have shipped rows, and the modules and classes that hold them."""
    files = [*shipped_libraries(), *shipped_templates()]
    names = {shipped.aliases.of(name) for _, row in rows_in(files) for name in names_in(row)}
    parts = [name.split(".") for name in names]
    return frozenset(".".join(name[:end]) for name in parts for end in range(1, len(name) + 1))


def _refuse_any(file: TemplateFile, faults: Iterable[Fault]) -> None:
    for fault in faults:
        raise refusal(file, fault)


def _with_rows(templates: list[Template], libraries: list[LibraryFile]) -> list[Template]:
    """A claim type's rows go to the first template with its id, or else to a new one."""
    pending = {sink.type for file in libraries for sink in file.sink}
    pending |= {pattern.type for file in libraries for pattern in file.pattern}
    whole = []
    for template in templates:
        whole.append(with_rows_of(libraries, template) if template.id in pending else template)
        pending.discard(template.id)
    return whole + [with_rows_of(libraries, Template(id=name)) for name in sorted(pending)]


def _check_aliases(libraries: dict[TemplateFile, LibraryFile], shipped: Library) -> None:
    aliases = [
        (file, key, meant) for file, library in libraries.items() for key, meant in library.alias.items()
    ]
    for file, key, meant in aliases:
        for name in spelled_out(key):
            usual = shipped.aliases.of(name)
            is_known = usual == shipped.aliases.of(meant.replace("*", name.rpartition(".")[2]))
            if usual in described(shipped) and not is_known:
                fix = "Write the new spelling on the left, and the name that has rows on the right."
                raise refusal(
                    file, Fault(("alias", key), f"{name} has rows, which an alias would take away", fix)
                )

    def have_cycle(last: int) -> bool:
        first = [LibraryFile(alias={key: meant}) for _, key, meant in aliases[: last + 1]]
        return Aliases([*shipped_libraries(), *first]).has_cycle

    if aliases and have_cycle(len(aliases)):
        file, key, _ = aliases[bisect_left(range(len(aliases) - 1), True, key=have_cycle)]
        cause = f"this alias closes a cycle, or a chain of more than {MAX_LINKS}"
        raise refusal(file, Fault(("alias", key), cause, "Let it lead straight to the name that has rows."))
