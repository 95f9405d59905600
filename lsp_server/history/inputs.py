"""The inputs of runs, each kept once under its digest."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.history.database import Transaction
from lsp_server.workspace.snapshot import Snapshot, SourceFile

_DIGESTS_PER_QUERY = 500


def as_bytes(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode("ascii")


def pack(content: bytes) -> bytes:
    return zlib.compress(content, 1)


def unpack(packed: bytes) -> bytes:
    try:
        return zlib.decompress(packed)
    except zlib.error:
        raise _damaged("an entry cannot be read") from None


def manifest_of(snapshot: Snapshot) -> bytes:
    """A snapshot with digests in place of its texts."""
    return as_bytes(
        {
            "files": {path: file.digest for path, file in snapshot.files.items()},
            "passed_over": dict(snapshot.passed_over),
            "other_languages": dict(snapshot.other_languages),
            "excluded": snapshot.excluded,
            "scripts": dict(snapshot.scripts),
        }
    )


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store_inputs(
    transaction: Transaction, contents: Iterable[bytes], snapshots: Mapping[bytes, Snapshot]
) -> None:
    """`snapshots` are keyed by their manifests. A stored manifest vouches for all of its files."""
    wanted: dict[str, bytes | str] = {digest_of(content): content for content in (*contents, *snapshots)}
    missing = _missing(transaction, wanted)
    files = {
        file.digest: file.text
        for manifest, snapshot in snapshots.items()
        if digest_of(manifest) in missing
        for file in snapshot.files.values()
    }
    missing |= _missing(transaction, files)
    wanted |= files
    # In one order, so that two writers cannot deadlock.
    rows = ((digest, pack(_encoded(wanted[digest]))) for digest in sorted(missing))
    if missing:
        transaction.change_each("INSERT INTO claimant_inputs VALUES (?, ?) ON CONFLICT DO NOTHING", rows)


def load_input(transaction: Transaction, digest: str) -> Any:
    return json.loads(_contents(transaction, [digest])[digest])


def load_snapshot(transaction: Transaction, digest: str) -> Snapshot:
    manifest = load_input(transaction, digest)
    texts = _contents(transaction, sorted(set(manifest["files"].values())))
    files = {path: SourceFile(texts[file].decode(), file) for path, file in manifest["files"].items()}
    excluded, scripts = tuple(manifest["excluded"]), manifest.get("scripts", {})
    return Snapshot(files, manifest["passed_over"], manifest["other_languages"], excluded, scripts)


def sweep_inputs(transaction: Transaction) -> None:
    """Delete what no run and no snapshot names. Needs a transaction that is `alone`."""
    used = set()
    for (inputs,) in transaction.rows("SELECT DISTINCT inputs FROM claimant_runs"):
        used.update(json.loads(inputs).values())
    for (digest,) in transaction.rows("SELECT DISTINCT digest FROM claimant_snapshots"):
        used.update([digest, *load_input(transaction, digest)["files"].values()])
    unused = [row for row in transaction.rows("SELECT digest FROM claimant_inputs") if row[0] not in used]
    if unused:
        transaction.change_each("DELETE FROM claimant_inputs WHERE digest = ?", unused)


def _encoded(content: bytes | str) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


def _missing(transaction: Transaction, digests: Iterable[str]) -> set[str]:
    wanted = set(digests)
    return wanted - {digest for (digest,) in _select(transaction, "digest", list(wanted))}


def _contents(transaction: Transaction, digests: Sequence[str]) -> dict[str, bytes]:
    contents = {digest: unpack(packed) for digest, packed in _select(transaction, "digest, content", digests)}
    for digest in digests:
        if digest not in contents or digest_of(contents[digest]) != digest:
            raise _damaged(f"the input {digest[:16]} is missing or altered")
    return contents


def _select(transaction: Transaction, columns: str, digests: Sequence[str]) -> Iterator[Any]:
    for start in range(0, len(digests), _DIGESTS_PER_QUERY):
        batch = digests[start : start + _DIGESTS_PER_QUERY]
        marks = ", ".join("?" * len(batch))
        yield from transaction.rows(
            f"SELECT {columns} FROM claimant_inputs WHERE digest IN ({marks})", *batch
        )


def _damaged(cause: str) -> ClaimantError:
    return ClaimantError(f"The audit log is damaged: {cause}.", "Run the request afresh.", code=ErrorCode.IO)
