"""Where the shipped data and the user's own folders are."""

import os
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(name: Literal["policy", "schemas"]) -> Path:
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
