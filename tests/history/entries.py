from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.history.inputs import as_bytes, digest_of, manifest_of
from lsp_server.history.log import LogEntry
from lsp_server.workspace.snapshot import Snapshot, SourceFile


def snapshot_of(**texts):
    files = {f"{name}.py": SourceFile.of(text) for name, text in texts.items()}
    return Snapshot(files, {"big.py": "it is too large"}, {"Go": 2}, ("vendor/x.py",))


def entry(request_id, snapshot=None, value=None, session_id=None):
    snapshot = snapshot or snapshot_of(app="x = 1\n")
    content, manifest = as_bytes(value), manifest_of(snapshot)
    log = RequestAuditLog(
        request_id=request_id,
        kind="analyze",
        input_spec={"text": "'); DROP TABLE claimant_runs; -- ? %s \0 한글 \ud800"},
        resolved_spec={},
        engine_versions={"claimant": "1"},
        index_digests={"value": f"sha256:{digest_of(content)}", "snapshot": f"sha256:{digest_of(manifest)}"},
        outputs={"summary": request_id},
        timestamp="2026-01-01T00:00:00Z",
        duration_ms=1.5,
    )
    return LogEntry(log, [content], {manifest: snapshot}, "repository", session_id)


def count(log, table):
    with log.database.transaction("read") as transaction:
        return transaction.rows(f"SELECT count(*) FROM claimant_{table}")[0][0]
