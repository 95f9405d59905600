"""What the standard library's classes define."""

import importlib
import sys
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
_MORE_MODULES = (
    "array", "csv", "difflib", "email.message", "fractions", "gettext", "gzip", "inspect", "ipaddress",
    "mmap", "multiprocessing.pool", "os", "pickle", "random", "shlex", "struct", "tarfile", "tempfile",
    "types", "unittest.mock", "uuid", "weakref", "xml.etree.ElementTree", "zipfile",
)  # fmt: skip
_HOOKS = frozenset({
    "create_module", "exec_module", "find_module", "find_spec", "load_module", "invalidate_caches",
    "get_code", "get_data", "get_filename", "get_resource_reader", "is_package", "connection_made",
    "connection_lost", "data_received", "eof_received", "datagram_received", "pause_writing",
    "resume_writing", "persistent_id", "persistent_load", "reducer_override", "writelines", "readlines",
    "isatty", "close",
})  # fmt: skip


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
    return name in _HOOKS


def is_distinctive(name: str) -> bool:
    """One word, such as `send`, is too likely to belong to some library's object as well."""
    return "_" in name and name not in _attributes_of(_STANDARD_MODULES)


def is_standard_attribute(name: str) -> bool:
    every = (*_STANDARD_MODULES, *_MORE_MODULES)
    return name in _attributes_of(every) or any(name in vars(sys.modules[module]) for module in every)


@cache
def _attributes_of(names: tuple[str, ...]) -> frozenset[str]:
    modules = map(importlib.import_module, names)
    found = (value for module in modules for value in vars(module).values() if isinstance(value, type))
    return frozenset(name for one in found for name in dir(one))
