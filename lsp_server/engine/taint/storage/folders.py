"""Where a path leads, by how it is written. Two functions that build a path alike mean the same files."""

from collections.abc import Iterator
from itertools import takewhile

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.taint.domain.slots import Storage, folder_place, inside

OPENING = frozenset(("open", "ZipFile", "TarFile"))
READING = frozenset(("read", "readline", "readlines", "read_text", "read_bytes", "chunks"))
_JOINING = frozenset(("join", "joinpath", "safe_join", "Path", "str"))
_SHARED_FOLDERS = ("", ".", "tmp", "var/tmp", "BASE_DIR")
"""These hold files of all kinds."""
_DEEPEST = 8


def path_operand(code: list[Instruction], call: int) -> int | None:
    """Of a call that opens, reads or writes a file: the receiver if that is built as a path, or else the
    first argument."""
    one = code[call]
    if one.op is Op.METHOD and (one.name != "open" or _is_built(code, code[one.args[0]])):
        return one.args[0] if one.name not in OPENING - {"open"} else next(iter(one.args[1:]), None)
    return next(iter(one.args[1:]), None)


def place_of(code: list[Instruction], path: int) -> Storage | None:
    """By the known parts with which it starts, and by its ending if that is written out."""
    parts = list(_parts(code, path, _DEEPEST))
    folder = "/".join(filter(None, takewhile(lambda part: part is not None, parts)))
    if folder in _SHARED_FOLDERS:
        return None
    _, dot, ending = (parts[-1] or "").rpartition(".")
    return inside(folder_place(folder), ("ending", ending)) if dot else folder_place(folder)


def _is_built(code: list[Instruction], one: Instruction) -> bool:
    return one.op is Op.BINARY or (one.op in CALLS and written_callee(code, one) in _JOINING)


def _parts(code: list[Instruction], index: int, depth: int) -> Iterator[str | None]:
    one = code[index]
    if one.op is Op.CONSTANT and isinstance(one.value, str):
        yield from one.value.split("/")
    elif one.op in (Op.GLOBAL, Op.ATTRIBUTE) and one.name.isupper():
        yield one.name
    elif one.op is Op.ITEM and isinstance(key := code[one.args[1]].value, str) and key.isupper():
        yield key
    elif depth and (_is_built(code, one) or one.op in (Op.CONCAT, Op.FORMAT)):
        is_function = one.op is Op.CALL or (one.op is Op.METHOD and one.name != "joinpath")
        for operand in one.args[:1] if one.op is Op.FORMAT else one.args[is_function:]:
            yield from _parts(code, operand, depth - 1)
    else:
        yield None
