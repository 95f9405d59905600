"""Which files run when a module is imported."""

import ast
import sys
from collections.abc import Iterable, Iterator

from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.source import Source, Unparsed


def runs_on_import(source: Source, node: ast.AST) -> bool:
    return all(scope.is_class or not scope.parent for scope in source.index.scope[node].outward()) and not (
        source.is_for_type_checkers(node)
    )


def would_start_cycle(codebase: Codebase, importer: str, imported: str) -> bool:
    """Whether importing one file leads back to the other, which is then only half run."""
    # The packages around the importer have started already, and do not run again.
    started = set(_packages_around(codebase, importer))
    files = [imported]
    for path in files:
        if path == importer:
            return True
        try:
            source = codebase.source(path)
        except Unparsed:
            return True
        around = (one for one in _packages_around(codebase, path) if one not in started)
        files += [
            one for one in dict.fromkeys([*around, *_imported_by(codebase, source)]) if one not in files
        ]
    return False


def libraries_behind(codebase: Codebase, paths: Iterable[str]) -> set[str]:
    """The third-party packages that these files import, directly or through a package of the workspace."""
    found: set[str] = set()
    files = list(paths)
    seen = set(files)
    for path in files:
        for name in codebase.resolver.top_level_imports(path) - sys.stdlib_module_names:
            home = codebase.imported_file(path, name) if name else path
            if home is None:
                found.add(name)
                continue
            folder = home.rpartition("/")[0] + "/" if not name or home.endswith("/__init__.py") else home
            more = [one for one in codebase.paths if one.startswith(folder) and one not in seen]
            seen.update(more)
            files += more
    return found


def _packages_around(codebase: Codebase, path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        if f"{path}/__init__.py" in codebase.snapshot.files:
            yield f"{path}/__init__.py"


def _imported_by(codebase: Codebase, source: Source) -> Iterator[str]:
    for alias in source.index.imports:
        if runs_on_import(source, alias):
            if isinstance(source.index.parent[alias], ast.Import):
                found = [codebase.imported_file(source.path, alias.name)]
            else:
                modules = filter(None, map(codebase.resolver.file_of, codebase.imported(source, alias)))
                found = [*modules] or [codebase.import_source(source, alias)]
            yield from filter(None, found)
