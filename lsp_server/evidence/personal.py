"""What one person keeps about a collection, outside the repository: the current flow, uses and deletions."""

import base64
import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from lsp_server.contracts.base import Contract
from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import Relation, id_named
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.clock import now
from lsp_server.workspace.locking import locked
from lsp_server.workspace.workspace import Workspace

_VERSION = 1


class Deletion(NamedTuple):
    """All that restoring needs."""

    evidence_id: str
    uid: str
    file_name: str
    data: bytes
    incoming: list[tuple[Relation, str]]
    """The relations that named it, each with its holder's uid."""
    outgoing: Sequence[tuple[Relation, str]] = ()
    """Its own relations to items that were deleted before it, and have come back. Its text lacks them."""


class FlowDeletion(Contract):
    """All that restoring a flow needs, beside the deletions of its items."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    slug: str = Field(pattern=r"^[^./\\][^/\\]*$")
    title: str
    data: bytes
    """Its file."""
    was_current: bool
    deleted_items: list[str]
    kept_items: dict[str, str]
    """By uid, those that went to every flow, each with its `gathered` field."""
    deleted: float


class Personal:
    def __init__(self, workspace: Workspace) -> None:
        store = hashlib.sha256(os.fsencode(workspace.store)).hexdigest()[:8]
        self._folder = workspace.state_dir / f"evidence-{store}"

    def chosen_flow(self) -> str | None:
        """Empty where the person chose to have none; None where they have not chosen."""
        slug = _read(self._folder / "flow.json").get("flow")
        return slug if isinstance(slug, str) else None

    def choose_flow(self, slug: str) -> None:
        _write(self._folder / "flow.json", {"flow": slug})

    def last_used(self) -> dict[str, datetime]:
        try:
            uses = _read(self._folder / "used.json").get("used", {})
            return {uid: datetime.fromtimestamp(seconds, UTC) for uid, seconds in uses.items()}
        except (AttributeError, TypeError, ValueError, OverflowError, OSError):
            return {}

    def record_use(self, items: Iterable[Item]) -> None:
        with locked(self._folder):
            uses = self.last_used() | dict.fromkeys((item.uid for item in items), now())
            _write(
                self._folder / "used.json", {"used": {uid: int(at.timestamp()) for uid, at in uses.items()}}
            )

    def deleted_ids(self) -> list[str]:
        return [found for path in self._deletion_files() if (found := id_named(path.name.partition("_")[0]))]

    def deletions(self) -> list[Deletion]:
        """The latest first."""
        found = []
        for path in self._deletion_files():
            stored = _read(path)
            with contextlib.suppress(KeyError, TypeError, ValueError):
                incoming = [(Relation(relation), uid) for relation, uid in stored["incoming"]]
                data = base64.b64decode(stored["data"])
                outgoing = [(Relation(relation), uid) for relation, uid in stored.get("outgoing", ())]
                names = stored["evidence_id"], stored["uid"], stored["file_name"]
                deletion = Deletion(*names, data, incoming, outgoing)
                found.append((float(stored["deleted"]), deletion))
        return [deletion for _, deletion in sorted(found, reverse=True)]

    def keep(self, deletion: Deletion) -> None:
        stored = deletion._asdict() | {"data": base64.b64encode(deletion.data).decode()}
        _write(self._path_of(deletion), stored | {"deleted": datetime.now(UTC).timestamp()})

    def forget(self, deletion: Deletion) -> None:
        with contextlib.suppress(OSError):
            self._path_of(deletion).unlink()

    def flow_deletions(self) -> list[FlowDeletion]:
        """The latest first."""
        found = []
        for path in (self._folder / "deleted-flows").glob("*.json"):
            with contextlib.suppress(KeyError, ValueError):
                found.append(FlowDeletion.model_validate(_read(path)["flow"]))
        return sorted(found, key=lambda deletion: -deletion.deleted)

    def keep_flow(self, deletion: FlowDeletion) -> None:
        _write(self._path_of_flow(deletion), {"flow": deletion.model_dump(mode="json")})

    def forget_flow(self, deletion: FlowDeletion) -> None:
        with contextlib.suppress(OSError):
            self._path_of_flow(deletion).unlink()

    def _path_of_flow(self, deletion: FlowDeletion) -> Path:
        return self._folder / "deleted-flows" / f"{deletion.deleted:.6f}.json"

    def _deletion_files(self) -> list[Path]:
        return list((self._folder / "deleted").glob("*_*.json"))

    def _path_of(self, deletion: Deletion) -> Path:
        return self._folder / "deleted" / f"{deletion.evidence_id}_{deletion.uid}.json"


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return stored if isinstance(stored, dict) and stored.get("format_version") == _VERSION else {}


def _write(path: Path, fields: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"format_version": _VERSION, **fields}), private=True)
