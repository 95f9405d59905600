"""Which files are tests or build scripts. A developer runs these in a process that serves nobody."""

import re
from collections.abc import Iterable, Iterator

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.refute.proofs.naming import python_files_with
from lsp_server.engine.resolve.classes import decorator_names
from lsp_server.engine.resolve.imports import body_of, imported_name, resolve_module
from lsp_server.engine.resolve.program import (
    Program,
    functions_of,
    imported_modules,
    imports_of,
    instructions_of,
    listed,
    path_kind,
)
from lsp_server.engine.resolve.symbols import Lib, Namespace, Unit
from lsp_server.workspace.roles import is_test_file

_TEST_FOLDER = re.compile(r"(^|/)tests?/")
_TEST_LIBRARIES = frozenset(("pytest", "unittest"))
_BUILD_LIBRARIES = {"setup.py": {"setuptools", "distutils"}, "noxfile.py": {"nox"}}
_DOCUMENTATION = re.compile(r"docs?/")
_DOTTED_NAME = re.compile(r"(?=docs?\.|.*test)\w+([.:]\w+)+")


def is_development_file(program: Program, path: str) -> bool:
    return _looks_like_one(program, path) and path not in _loaded_by_the_application(program)


def sharing_a_process(program: Program, paths: Iterable[str], home: str) -> list[str]:
    """Those that count for a proof about the file `home`."""
    return [path for path in paths if path == home or not is_development_file(program, path)]


@remembered(persistent=True)
def _looks_like_one(program: Program, path: str) -> bool:
    folder, _, name = path.rpartition("/")
    is_test = is_test_file(path)
    if not (path.endswith(".py") and (is_test or name in _BUILD_LIBRARIES or _DOCUMENTATION.match(path))):
        return False
    functions = functions_of(program, path)
    decorators = {name for body in functions.values() for name in decorator_names(body)}
    serves = not decorators.isdisjoint(program.library.entry_decorators)
    if not is_test:
        builds = name not in _BUILD_LIBRARIES or _BUILD_LIBRARIES[name] & imports_of(program, path)
        return bool(builds) and not serves and path_kind(program, folder) != "package"
    has_tests = any(
        Unit(path, key).short_name.startswith("test")
        and body.kind == "function"
        and not (serves and body.decorators)
        for key, body in functions.items()
    )
    if has_tests or not _TEST_LIBRARIES.isdisjoint(imports_of(program, path)):
        return True
    return not serves and (name == "conftest.py" or bool(_TEST_FOLDER.search(path)))


@remembered(persistent=True)
def _loaded_by_the_application(program: Program) -> frozenset[str]:
    """The tests and build scripts that it imports, or that these import in turn."""
    words = ("import", "doc", "docs", "test", "tests", "testing")
    files = sorted({path for word in words for path in python_files_with(program, word)})
    pending = [path for path in files if not _looks_like_one(program, path)]
    loaded: set[str] = set()
    for path in pending:
        pending += [other for other in _development_files_named(program, path) if other not in loaded]
        loaded.update(_development_files_named(program, path))
    return frozenset(loaded)


@remembered(persistent=True)
def _development_files_named(program: Program, path: str) -> tuple[str, ...]:
    modules = list(imported_modules(program, path))
    files: set[str] = set()
    for one in instructions_of(program, path):
        if one.op is Op.IMPORT:
            modules.append(imported_name(one))
        elif isinstance(one.value, str) and _DOTTED_NAME.fullmatch(one.value):
            modules.append(module := one.value.replace(":", "."))
            files.update(_files_below(program, path, module))
    files.update(*(_files_run_by(program, path, module) for module in modules))
    return tuple(sorted(other for other in files if _looks_like_one(program, other)))


def _files_run_by(program: Program, importer: str, module: str) -> Iterator[str]:
    """Importing a module runs each package above it. The last parts of the name may be members."""
    for part in re.finditer(r"^\.+|\w+", module):
        found = resolve_module(program, importer, module[: part.end()])
        if isinstance(found, Lib):
            return
        if found is None and not part.start():
            # The import is ambiguous.
            yield from (path for name in module.split(".") for path in listed(program, "top_level", name))
        elif found and (body := body_of(program, found)):
            yield body.path


def _files_below(program: Program, importer: str, module: str) -> tuple[str, ...]:
    """A framework that is given a package's name, as in `INSTALLED_APPS`, may load any module in it."""
    found = resolve_module(program, importer, module)
    return listed(program, "path", found.base) if isinstance(found, Namespace) else ()
