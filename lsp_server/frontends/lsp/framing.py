"""Cutting a byte stream into messages, and finding the next one after a broken frame."""

import re
from collections.abc import Iterator
from typing import BinaryIO

MAX_MESSAGE_BYTES = 128 << 20

# Not anchored at the start: after a length that was too short, the rest of that body comes first.
_CONTENT_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,18})\s*$", re.IGNORECASE)
_CHUNK_BYTES = 1 << 20


def message_bodies(stream: BinaryIO) -> Iterator[bytes | None]:
    """Each body, until the stream ends. None stands for one that is past the limit."""
    length = None
    while line := stream.readline(_CHUNK_BYTES):
        if declared := _CONTENT_LENGTH.search(line):
            length = int(declared[1])
        elif length is not None and not line.strip():
            if length <= MAX_MESSAGE_BYTES:
                yield stream.read(length)
            else:
                yield None
                while length and (skipped := stream.read(min(length, _CHUNK_BYTES))):
                    length -= len(skipped)
            length = None
