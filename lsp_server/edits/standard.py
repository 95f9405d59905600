"""What the standard library's classes define."""

import importlib
from functools import cache

_PLAIN_MODULES = ("builtins", "abc", "typing", "collections")
_STANDARD_MODULES = (
    "argparse", "ast", "asyncio", "builtins", "cmd", "codecs", "collections", "collections.abc",
    "concurrent.futures", "configparser", "contextlib", "datetime", "decimal", "enum", "html.parser",
    "http.client", "http.cookiejar", "http.server", "importlib.abc", "importlib.machinery",
    "io", "json", "logging", "pathlib", "queue", "re",
    "socket", "socketserver", "sqlite3", "string", "subprocess", "textwrap", "threading", "typing", "abc",
    "unittest", "urllib.parse", "urllib.request",
)  # fmt: skip


def standard_class(name: str) -> type | None:
    """Only modules from a fixed list are imported: the name comes from the workspace's code."""
    module, _, short_name = name.rpartition(".")
    module = module or "builtins"
    if module not in _STANDARD_MODULES:
        return None
    found = getattr(importlib.import_module(module), short_name, None)
    found = getattr(found, "__origin__", found)
    return found if isinstance(found, type) else None


def is_plain(base: str) -> bool:
    """Whether a library class leaves the names in its subclasses' bodies alone."""
    module = base.partition(".")[0] if "." in base else "builtins"
    return module in _PLAIN_MODULES and standard_class(base) is not None


def is_standard_hook(name: str) -> bool:
    """Such as `find_spec`: the standard library calls it on any object that has it, whatever its bases."""
    return "_" in name.strip("_") and not name.startswith("_") and name in _standard_attributes()


def is_distinctive(name: str) -> bool:
    """One word, such as `send`, is too likely to belong to some library's object as well."""
    return "_" in name and name not in _standard_attributes()


@cache
def _standard_attributes() -> frozenset[str]:
    modules = map(importlib.import_module, _STANDARD_MODULES)
    found = (value for module in modules for value in vars(module).values() if isinstance(value, type))
    return frozenset(name for one in found for name in dir(one))
