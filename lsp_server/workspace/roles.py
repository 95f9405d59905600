"""What a file is for, as far as its path tells."""

import re
from collections.abc import Callable
from enum import Enum
from functools import lru_cache

from lsp_server.workspace.snapshot import kind_of

_PYTHON_TEST = re.compile(r"(^|/)(tests?|testing)/|(^|/)(test_[^/]*|tests|[^/]*_tests?|conftest)\.py$")
# In Python, `spec` more often names a specification than a test.
_OTHER_TEST = re.compile(r"(?i)(^|[/_.-])(tests?|specs?)([/_.-]|$)")
_MIGRATION = re.compile(r"(^|/)(migrations|alembic)/")
_DEMO_DATA = re.compile(
    r"(populate|seeds?|seeder)(_(db|data|database))?"
    r"|(\w+_)?(demo|dummy|example|fake|mock|sample)_?data"
    r"|(create|generate|load|make|populate|seed)_(demo|dummy|fake)(_\w+)?"
)
_BUILD_SCRIPTS = frozenset(("setup", "noxfile", "fabfile"))
_SCAFFOLDING = re.compile(r"(^|/)(__init__|manage|[aw]sgi|config|settings|[^/]*\.conf)\.py$")


class Role(Enum):
    """What code is, if it is not the application. Each value completes "in ..."."""

    TEST = "a test"
    EXAMPLE = "an example"
    DOCUMENTATION = "documentation"
    SCRIPT = "a script"
    DEMO_DATA = "demo data"


_FOLDERS = {
    **dict.fromkeys(("test", "tests", "testing"), Role.TEST),
    **dict.fromkeys(("example", "examples", "demo", "demos", "sample", "samples"), Role.EXAMPLE),
    **dict.fromkeys(("doc", "docs", "docs_src"), Role.DOCUMENTATION),
    **dict.fromkeys(("bin", "script", "scripts", "benchmarks", "ci", ".ci", ".github"), Role.SCRIPT),
}


@lru_cache(maxsize=1 << 16)
def is_test_file(path: str) -> bool:
    return bool((_PYTHON_TEST if kind_of(path) == "python" else _OTHER_TEST).search(path))


def is_production(path: str) -> bool:
    return not (is_test_file(path) or _MIGRATION.search(path))


def role_of_folder(path: str, is_package: Callable[[str], bool]) -> Role | None:
    """By the outermost folder that has one. In a package, `docs` or `samples` names a feature."""
    folder, is_in_package = "", False
    for name in path.split("/")[:-1]:
        folder = f"{folder}/{name}" if folder else name
        role = _FOLDERS.get(name)
        if role is Role.TEST or name == "examples" or (name == "scripts" and not is_in_package):
            return role
        is_in_package = is_in_package or is_package(folder)
        if role and not is_in_package:
            return role
    return None


def role_of_name(path: str, is_package: Callable[[str], bool]) -> Role | None:
    """By the name of a Python file."""
    folder, _, name = path.removesuffix(".py").rpartition("/")
    if is_test_file(f"{name}.py"):
        return Role.TEST
    if _DEMO_DATA.fullmatch(name):
        return Role.DEMO_DATA
    if name in _BUILD_SCRIPTS and not is_package(folder):
        return Role.SCRIPT
    return Role.EXAMPLE if name in ("demo", "example") and not is_package(folder) else None


def is_scaffolding(path: str) -> bool:
    """Whether such a file configures or starts an application, and so is none by itself."""
    return bool(_SCAFFOLDING.search(path) or _MIGRATION.search(path))
