"""Searching a new workspace for secrets on a spare core, since `public_id` needs every file searched."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lsp_server.redaction.scanner import load_scanner
from lsp_server.redaction.snapshots import keep_masked_digests, masked_digest, not_yet_searched
from lsp_server.workspace.processes import Process, start_worker
from lsp_server.workspace.snapshot import Snapshot, SourceFile

_FEWEST_CHARACTERS = 1_000_000
"""Below this, starting a process costs more than it saves."""
_NICENESS = 10


@contextmanager
def prefetching(snapshot: Snapshot, cache_dir: Path | None) -> Iterator[None]:
    """Nothing waits for the worker. What it has not done by the end is left to `public_id`."""
    files, process = not_yet_searched(snapshot, cache_dir), None
    if sum(len(file.text) for file in files.values()) >= _FEWEST_CHARACTERS:
        with suppress(OSError):
            process = start_worker(__name__)
    if process is None:
        yield
        return
    digests: dict[str, str] = {}
    exchange = threading.Thread(target=_exchange, args=(process, files, digests), daemon=True)
    exchange.start()
    # So much code mostly shows something like a token. The scanner loads without holding the interpreter.
    loading = threading.Thread(target=load_scanner)
    loading.start()
    try:
        yield
    finally:
        process.kill()
        exchange.join()
    loading.join()
    keep_masked_digests(snapshot, digests, cache_dir)


def _exchange(process: Process, files: Mapping[str, SourceFile], digests: dict[str, str]) -> None:
    with suppress(OSError, ValueError), process:
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps({path: file.text for path, file in files.items()}).encode())
        process.stdin.close()
        digests.update(map(json.loads, process.stdout))


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)  # The engine's workers come first.
    for path, text in json.load(sys.stdin.buffer).items():
        print(json.dumps([path, masked_digest(path, text)]), flush=True)


if __name__ == "__main__":
    _serve()
