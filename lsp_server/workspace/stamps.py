"""Telling from its status alone that a file or a folder is as it was."""

import os
import time

# A second write within the file system's clock tick would leave the same stamp.
_SETTLED_AFTER_NS = 2_000_000_000

Stamp = tuple[int, ...]


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def is_settled(status: os.stat_result) -> bool:
    """Whether a later change is sure to change the stamp."""
    return time.time_ns() - status.st_mtime_ns > _SETTLED_AFTER_NS


def settled_stamp(status: os.stat_result) -> Stamp | None:
    """Differs whenever the file does. None while the file is too new for that to hold."""
    return stamp_of(status) if is_settled(status) else None
