"""The name by which a snapshot is shown. The digest of its real text would confirm a guess at a secret."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_server.redaction.credentials import merged
from lsp_server.redaction.files import file_of, hidden, whole_values
from lsp_server.redaction.reported import Reported
from lsp_server.workspace.resources import source_digest
from lsp_server.workspace.snapshot import Snapshot, SourceFile, id_of_digests

if TYPE_CHECKING:
    from lsp_server.workspace.cache import DiskCache

_MOST_REMEMBERED = 200_000
_ENTRY = "all files"
_known: dict[str, str] = {}
"""For a file's path and digest, the digest of its masked text, or "" where that is the same."""


def public_id(snapshot: Snapshot, cache_dir: Path | None = None, reported: Sequence[Reported] = ()) -> str:
    """Its `id`, but of the masked text. With `cache_dir`, later processes need not search each file again."""
    names = _names(snapshot)
    digests = {name: digest for name in names.values() if (digest := _known.get(name)) is not None}
    if len(digests) < len(names):
        cache = _cache(cache_dir)
        stored = json.loads(cache.get(_ENTRY) or b"{}")
        for path, name in names.items():
            if name not in digests:
                digests[name] = (
                    stored[name] if name in stored else masked_digest(path, snapshot.files[path].text)
                )
        if len(_known) > _MOST_REMEMBERED:
            _known.clear()
        _known.update(digests)
        if not digests.keys() <= stored.keys():
            cache.write([(_ENTRY, "", json.dumps(digests).encode())])
    by_path = {path: digests[name] or snapshot.files[path].digest for path, name in names.items()}
    for path in {secret.file_path for secret in reported} & by_path.keys():
        text = snapshot.files[path].text
        values = {secret.value for secret in reported if secret.file_path == path}
        found = merged([*file_of(text, path).credentials, *whole_values(text, values, path)])
        by_path[path] = SourceFile.of(hidden(text, found).text).digest
    return id_of_digests(by_path)


def masked_digest(path: str, text: str) -> str:
    secrets = file_of(text, path).credentials
    return SourceFile.of(hidden(text, secrets).text).digest if secrets else ""


def not_yet_searched(snapshot: Snapshot, cache_dir: Path | None) -> dict[str, SourceFile]:
    stored = json.loads(_cache(cache_dir).get(_ENTRY) or b"{}")
    names = _names(snapshot).items()
    return {path: snapshot.files[path] for path, name in names if name not in stored and name not in _known}


def keep_masked_digests(snapshot: Snapshot, by_path: Mapping[str, str], cache_dir: Path | None) -> None:
    names, cache = _names(snapshot), _cache(cache_dir)
    digests = {names[path]: digest for path, digest in by_path.items()}
    _known.update(digests)
    cache.write([(_ENTRY, "", json.dumps(json.loads(cache.get(_ENTRY) or b"{}") | digests).encode())])


def _names(snapshot: Snapshot) -> dict[str, str]:
    return {path: f"{source.digest} {path}" for path, source in snapshot.files.items()}


def _cache(cache_dir: Path | None) -> "DiskCache":
    from lsp_server.workspace.cache import DiskCache

    return DiskCache(cache_dir, "masked_digests", source_digest("lsp_server.redaction"))
