"""Recognises that the signature of some input has been compared with the one that came with it."""

from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.symbols import Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, is_input
from lsp_server.engine.taint.domain.values import Value
from lsp_server.engine.taint.python import establishing, guards

_SIGNERS = frozenset(("hmac.new()", "hmac.digest()", "hmac.HMAC"))
_FARTHEST = 24
"""How many instructions may lie between signing and comparing."""


def compared(frame: Frame, name: str, arguments: Arguments) -> Value:
    """Whoever holds the key may be trusted with a format, but may still pass on an attacker's text."""
    library, signed = frame.library, _signed(frame)
    checks = establishing.clearing(frame, signed, library.kinds["unsafe_deserialization"].bit)
    return guards.outcome([*checks, *establishing.blocking(frame, signed, library.injections)])


def _signed(frame: Frame) -> Taints:
    """The messages from which the operands of the current instruction were computed."""
    code, found = frame.body.instructions, list[int]()
    pending = list(code[frame.index].args)
    for index in pending:
        if not any(type(atom) is Lib and atom.name in _SIGNERS for atom in frame.values[index].atoms):
            pending += [one for one in code[index].args if one not in pending and len(pending) < _FARTHEST]
            continue
        call = code[index]
        given = {
            label or n: one for n, (label, one) in enumerate(zip(call.labels, call.args[1:], strict=False))
        }
        key = given.get(0, given.get("key"))
        if key is None or any(
            is_input(t) and not t.status.marks & Mark.LOCAL for t in frame.read(key).taints
        ):
            continue
        updates = [code[user] for user in frame.users[index] if user < frame.index]
        found += [given[one] for one in (1, "msg") if one in given]
        found += [one.args[-1] for one in updates if (one.op, one.name) == (Op.METHOD, "update")]
    return frame.all_taints(map(frame.read, found))
