"""The record of which workspace settings a person has agreed to, value by value."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsp_server.workspace.atomic import write_atomically

_FORMAT_VERSION = 1


def trusted_values(state_dir: Path) -> dict[str, Any]:
    """A record that cannot be read trusts nothing."""
    try:
        return dict(json.loads((state_dir / "trust.json").read_bytes())["settings"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def record_trust(state_dir: Path, values: Mapping[str, Any]) -> None:
    record = {"format_version": _FORMAT_VERSION, "settings": values}
    write_atomically(state_dir / "trust.json", json.dumps(record, indent=2, default=str), private=True)
