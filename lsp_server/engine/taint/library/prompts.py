"""The parts of a conversation that a language model takes as its instructions."""

from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, SEQUENCES, TUPLE
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import Taints
from lsp_server.engine.taint.domain.values import Value, pattern_of
from lsp_server.engine.taint.python import objects


def instructions(frame: Frame, conversation: Value, roles: list[str]) -> Taints:
    """A message is a mapping with a role and a content, or a pair of the two."""
    frame.need(conversation, Need.SHAPE)
    lists = [obj for obj in frame.pointees(conversation) if obj.kind in SEQUENCES]
    found: Taints = ()
    for message in [one for obj in lists for one in (*obj.fields.values(), obj.rest)]:
        frame.need(message, Need.SHAPE)
        for obj in frame.pointees(message):
            role, content = (0, 1) if obj.kind == TUPLE else ("role", "content")
            if obj.kind not in (DICT, TUPLE) or role not in obj.fields:
                continue
            frame.need(obj.fields[role], Need.LITERAL)
            # Messages that one line makes for several roles are one object here.
            known = [text for atom in obj.fields[role].atoms if (text := pattern_of(atom)) is not None]
            if known and all(text in roles for text in known):
                found += frame.deep_taints(objects.read(frame, obj, content))
    return found
