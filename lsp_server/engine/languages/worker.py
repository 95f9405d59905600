"""Lowers files in another process: framed requests on standard input, framed IR on standard output."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import msgspec

from lsp_server.engine import ir

Job = tuple[str, str]
"""A file's kind and its text."""


def lower(kind: str, text: str, earlier: ir.Module | None = None) -> ir.Module:
    if kind == "template":
        from lsp_server.engine.languages.jinja import lowering as pages

        return pages.lower(text)
    from lsp_server.engine.languages.python import lowering as python

    return python.lower(text, earlier)


def send(pipe: IO[bytes], message: object) -> None:
    content = msgspec.msgpack.encode(message)
    pipe.write(len(content).to_bytes(8))
    pipe.write(content)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Empty once the other side has gone."""
    return pipe.read(int.from_bytes(pipe.read(8)))


def serve() -> None:
    gc.disable()
    # A reply may wait to be read while the next request waits to be written.
    with ThreadPoolExecutor(1) as replier:
        while request := receive(sys.stdin.buffer):
            jobs = msgspec.msgpack.decode(request, type=list[Job])
            replier.submit(send, sys.stdout.buffer, [msgspec.msgpack.encode(lower(*job)) for job in jobs])
            gc.collect(0)
    gc.freeze()


if __name__ == "__main__":
    serve()
