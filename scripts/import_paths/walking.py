"""Imports the modules of a package, in a process of its own, and finds the paths of each named object."""

import contextlib
import importlib
import importlib.util
import multiprocessing
import os
import pkgutil
import re
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, cast

from scripts.import_paths.named import Named
from scripts.import_paths.signatures import Parameters, parameters_of

# Importing these runs a program or patches the interpreter, or no application imports from them.
_SKIPPED = re.compile(
    r"__\w+__|_?test(s|ing|_\w+)?|conftest|setup|migrations|locale|examples?|benchmarks|_?vendor(ed)?|\w*reactor"
)
_OUTSIDE = (
    "socket.connect",
    "socket.getaddrinfo",
    "socket.gethostbyname",
    "socket.sendto",
    "webbrowser.open",
)
_HELPERS = ("compat", "utils")
# Equal values of these types may be one object by chance.
_VALUES = (type(None), bool, int, float, str, bytes, tuple, frozenset)
_DJANGO_APPS = ("admin", "auth", "contenttypes", "messages", "sessions", "sites")

_DEFINED = re.compile(r"^(?:async def|def|class) (\w+)|^(\w+) *[=:]|\bimport +(\([^)]*\)|.*)", re.MULTILINE)

_Member = tuple[str, ModuleType, object]
"""An import path, its module, and what it leads to."""


class Object(NamedTuple):
    paths: list[str]
    """Those in the package that was walked."""
    names: list[str]
    """What the rows call it, in any package."""
    members: list[str]


class Package(NamedTuple):
    objects: list[Object]
    parameters: dict[str, Parameters | None]
    """For each name that was asked about and that exists. None where Python cannot tell them."""


def walked(package: str, named: Named, calls: list[str]) -> Package | None:
    """None if it is not installed, or cannot be imported."""
    if importlib.util.find_spec(package) is None:
        return None
    forking = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as home, ProcessPoolExecutor(1, forking, _isolate, (home,)) as process:
        return process.submit(_walk, package, named, calls).result()


def _isolate(home: str) -> None:
    """Some libraries print, write files or call their makers when they are imported."""

    def refuse_the_network(event: str, _: object) -> None:
        if event in _OUTSIDE:
            raise OSError(f"{event} is not allowed while import paths are derived")

    os.chdir(home)
    os.environ["HOME"] = home
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.argv[1:] = []
    warnings.simplefilter("ignore")
    sys.addaudithook(refuse_the_network)


def _walk(package: str, named: Named, calls: list[str]) -> Package | None:
    if "django" in package or package in ("rest_framework", "ninja", "channels"):
        _set_up_django()
    if (top := _imported(package)) is None:
        return None
    wanted = {name.rpartition(".")[2] for name in named.mentions}
    for name in _modules(package, vars(top).get("__path__", ()), named.last_names(package)):
        _imported(name)
    own: list[_Member] = []
    others: list[_Member] = []
    for name, module in sorted(sys.modules.items()):
        first, *inner = name.split(".")
        if first == package and not any(map(_SKIPPED.fullmatch, inner)):
            own += _members(name, module, wanted)
        elif named.aliases.of(name) in named.mentions:
            others += _members(name, module, set())
    names: dict[int, set[str]] = defaultdict(set)
    for path, _, held in (*own, *others):
        if named.has_rows(usual := named.aliases.of(path)):
            names[id(held)].add(usual)
    objects: dict[int, Object] = {}
    for path, module, held in own:
        if id(held) in names and _is_importable_as(path, module, held, names[id(held)]):
            members = _member_names(held)
            objects.setdefault(id(held), Object([], sorted(names[id(held)]), members)).paths.append(path)
    by_name = {named.aliases.of(path): held for path, _, held in own}
    return Package(list(objects.values()), dict(_signatures(calls, by_name)))


def _set_up_django() -> None:
    """Most of its modules, and those of its applications, cannot be imported before that."""
    if configuration := _imported("django.conf"):
        configuration.settings.configure(INSTALLED_APPS=[f"django.contrib.{app}" for app in _DJANGO_APPS])
        importlib.import_module("django").setup()


def _imported(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except BaseException:  # An import runs a library's code, which may raise anything, or exit.
        return None


def _modules(name: str, folders: Iterable[str], wanted: set[str]) -> Iterator[str]:
    """Large libraries have thousands. A deep one is imported only if its text may give it a wanted name."""
    for folder in folders:
        for _, last, is_package in pkgutil.iter_modules([folder]):
            if _SKIPPED.fullmatch(last):
                continue
            source = Path(folder, last, "__init__.py") if is_package else Path(folder, f"{last}.py")
            if "." not in name or not source.is_file() or _may_have(source, wanted):
                yield f"{name}.{last}"
            if is_package:
                yield from _modules(f"{name}.{last}", [str(source.parent)], wanted)


def _may_have(source: Path, wanted: set[str]) -> bool:
    statements = _DEFINED.findall(source.read_text(encoding="utf-8", errors="replace"))
    words = re.findall(r"\w+|\*", " ".join(part for parts in statements for part in parts))
    return not {*wanted, "*", "__getattr__"}.isdisjoint(words)


def _member_names(held: object) -> list[str]:
    """Without asking the object, which may be a proxy or a module that is imported on first use."""
    kind = cast(type, held) if issubclass(type(held), type) else type(held)
    owners = [held] if issubclass(type(held), ModuleType) else kind.__mro__
    # A name may be of a library's own subclass of str, which could not be sent to the parent process.
    return [str.__str__(name) for owner in owners for name in vars(owner) if isinstance(name, str)]


def _members(name: str, module: ModuleType, wanted: set[str]) -> Iterator[_Member]:
    """With those of `wanted` that the module offers, but makes only when they are asked for."""
    members = dict(getattr(module, "__dict__", {}))
    for lazy in sorted(wanted & _exported(module) - members.keys()):
        with contextlib.suppress(Exception):
            members[lazy] = getattr(module, lazy)
    for member, held in sorted(members.items(), key=lambda item: str(item[0])):
        if str(member).isidentifier() and not member.startswith("_") and type(held) not in _VALUES:
            yield f"{name}.{member}", module, held


def _exported(module: ModuleType) -> set[str]:
    listed = getattr(module, "__dict__", {}).get("__all__")
    return {one for one in listed if isinstance(one, str)} if isinstance(listed, list | tuple) else set()


def _is_importable_as(path: str, module: ModuleType, held: object, names: set[str]) -> bool:
    """Every module has the names that it imports for its own use. Applications take those from few."""
    *modules, member = path.split(".")
    is_module = issubclass(type(held), ModuleType)
    home = vars(held).get("__name__") if is_module else _home_of(held)
    if home == ".".join(modules) or member in _exported(module):
        return True
    if any(part.startswith("_") for part in modules):
        return False
    packages = {name.partition(".")[0] for name in (*names, home) if name}
    if is_module:
        return len(modules) == 1 and modules[0] in packages
    if packages & {*sys.stdlib_module_names}:
        return modules[0] not in sys.stdlib_module_names and len(modules) == 2 and modules[1] in _HELPERS
    return modules[0] in packages or len(modules) <= 2


def _home_of(held: object) -> str:
    """The module that defines a class or a function."""
    is_defined = issubclass(type(held), type) or (callable(held) and "__wrapped__" in dir(type(held)))
    if is_defined or type(held).__name__ in ("function", "builtin_function_or_method"):
        return str(getattr(held, "__module__", ""))
    return ""


def _signatures(calls: list[str], by_name: dict[str, object]) -> Iterator[tuple[str, Parameters | None]]:
    """A row may have a name that only an alias leads to, and a class may hide the module of its name."""
    for name in calls:
        owner, _, last = name.rpartition(".")
        with contextlib.suppress(Exception):  # As for an import.
            if name in by_name:
                yield name, parameters_of(by_name[name])
            elif owner in by_name:
                yield name, parameters_of(getattr(by_name[owner], last))
            else:
                yield name, parameters_of(pkgutil.resolve_name(name))
