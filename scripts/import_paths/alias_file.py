"""Reads and writes the generated file of aliases."""

import tomllib
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from lsp_server.engine.models.loading import spelled_out

CHECKOUT = Path(__file__).resolve().parents[2]
GENERATED = CHECKOUT / "policy/library/import_paths.toml"
COMMAND = "python -m scripts.import_paths"

_HEAD = f"""\
# The other import paths of the names that have rows. Do not edit: `{COMMAND}` writes this file.

[alias]
"""


def parse(text: str) -> dict[str, str]:
    return {
        path: usual.replace("*", path.rpartition(".")[2])
        for paths, usual in tomllib.loads(text).get("alias", {}).items()
        for path in spelled_out(paths)
    }


def render(aliases: dict[str, str]) -> str:
    """One line for the members of a module that the same other modules of a package have."""
    modules = defaultdict(set)
    for path, usual in aliases.items():
        package, *inner, member = path.split(".")
        owner, _, last = usual.rpartition(".")
        modules[package, member, f"{owner}.*" if owner and last == member else usual].add(
            "".join(f"{part}." for part in inner)
        )
    members = defaultdict(set)
    for (package, member, usual), inners in modules.items():
        members[f"{package}.{_alternatives(inners)}", usual].add(member)
    # Python reads a literal string much faster than one in double quotes.
    lines = [f"'{start}{_alternatives(last)}' = '{usual}'\n" for (start, usual), last in members.items()]
    return _HEAD + "".join(sorted(lines))


def _alternatives(parts: Collection[str]) -> str:
    listed = ",".join(sorted(parts))
    return f"{{{listed}}}" if len(parts) > 1 else listed
