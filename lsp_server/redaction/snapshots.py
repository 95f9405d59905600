"""The name by which a snapshot is shown. The digest of its real text would confirm a guess at a secret."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError
from lsp_server.redaction.credentials import merged
from lsp_server.redaction.files import file_of, hidden, whole_values
from lsp_server.redaction.reported import Reported
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.snapshot import Snapshot, SourceFile, id_of_digests

_MOST_REMEMBERED = 200_000
_known: dict[str, str] = {}
"""For a file's path and digest, the digest of its masked text, or "" where that is the same."""


def public_id(snapshot: Snapshot, cache_dir: Path | None = None, reported: Sequence[Reported] = ()) -> str:
    """Its `id`, but of the masked text. With `cache_dir`, later processes need not search each file again."""
    names = {path: f"{source.digest} {path}" for path, source in snapshot.files.items()}
    digests = {name: digest for name in names.values() if (digest := _known.get(name)) is not None}
    if len(digests) < len(names):
        file = cache_dir and cache_dir / "masked-digests.json"
        stored = _stored(file) if file else {}
        for path, name in names.items():
            if name not in digests:
                digests[name] = stored[name] if name in stored else _masked_digest(path, snapshot.files[path])
        if len(_known) > _MOST_REMEMBERED:
            _known.clear()
        _known.update(digests)
        if file and not digests.keys() <= stored.keys():
            with contextlib.suppress(ClaimantError):
                write_atomically(file, json.dumps({_rules(): digests}), private=True)
    by_path = {path: digests[name] or snapshot.files[path].digest for path, name in names.items()}
    for path in {secret.file_path for secret in reported} & by_path.keys():
        text = snapshot.files[path].text
        values = {secret.value for secret in reported if secret.file_path == path}
        found = merged([*file_of(text, path).credentials, *whole_values(text, values, path)])
        by_path[path] = SourceFile.of(hidden(text, found).text).digest
    return id_of_digests(by_path)


def _masked_digest(path: str, source: SourceFile) -> str:
    secrets = file_of(source.text, path).credentials
    return SourceFile.of(hidden(source.text, secrets).text).digest if secrets else ""


def _stored(file: Path) -> dict[str, str]:
    try:
        return {
            name: digest
            for name, digest in json.loads(file.read_bytes())[_rules()].items()
            if isinstance(digest, str)
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


@cache
def _rules() -> str:
    modules = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()
