"""Where the shipped data and the user's own folders are."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(name: Literal["policy", "schemas", "docs/claim-types"]) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "_data" / name
    return packaged if packaged.is_dir() else _PACKAGE.parent / name


def user_folder(kind: Literal["config", "cache", "state"]) -> Path:
    """A per-user folder, which may not exist yet. With `CLAIMANT_HOME`, settings sit directly in it."""
    if home := os.environ.get("CLAIMANT_HOME"):
        base = Path(home).expanduser().absolute()
        return base if kind == "config" else base / kind
    import platformdirs

    folders = platformdirs.PlatformDirs("claimant", appauthor=False)
    return {
        "config": folders.user_config_path,
        "cache": folders.user_cache_path,
        "state": folders.user_state_path,
    }[kind]


@cache
def source_digest(*packages: str) -> str:
    """Changes with any module of these packages. An install from git changes without a new version."""
    folders = [_PACKAGE.parent.joinpath(*package.split(".")) for package in packages]
    # Raises for a package that has moved, where a search of its folder would find nothing and say nothing.
    return _digest(file for one in folders for file in (f"{one}/__init__.py", *_files_under(one, ".py")))


@cache
def policy_digest() -> str:
    return _digest(_files_under(shipped("policy")))


def _files_under(top: Path, suffix: str = "") -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        yield from (f"{folder}/{name}" for name in sorted(names) if name.endswith(suffix))


def _digest(files: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with io.FileIO(file) as opened:
            digest.update(opened.readall().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
