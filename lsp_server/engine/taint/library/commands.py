"""What is run, of a command that is given as a list of words and that no shell reads."""

from lsp_server.engine.models.rows import Template
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import Taints
from lsp_server.engine.taint.domain.values import Value, constant, only_string, pattern_of
from lsp_server.engine.taint.python import containers, objects, placement


def executed(frame: Frame, template: Template, command: Value) -> Taints:
    """Only the program matters, unless it is one that runs an argument."""
    names = template.names
    for obj in frame.pointees(command):
        for word in (*obj.fields.values(), obj.rest):
            frame.need(word, Need.LITERAL | Need.TEXT | Need.ALWAYS)
    held = [one for obj in frame.pointees(command) for one in obj.fields.values()]
    words = [(pattern_of(atom) or "").lower() for one in held for atom in one.atoms]
    flags = {word for word in words if word in names and word.startswith(("-", "/"))}
    if flags and any(_program(word) in names for word in words if word not in flags):
        return _script(frame, command, names)
    first = _program(words[0]) if words else ""
    if first in template.remote_shells:
        return _as_arguments(frame, command)
    return frame.deep_taints(containers.item(frame, command, constant(int(first in template.launchers))))


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2]


def _script(frame: Frame, command: Value, flags: list[str]) -> Taints:
    """What follows `-c`. Later arguments reach the script as data."""
    elements = objects.known_elements(frame, command) or []
    for position, element in enumerate(elements[:-1]):
        if (word := only_string(element)) and word.startswith("-") and word.lower() in flags:
            return frame.deep_taints(elements[position + 1])
    return _as_arguments(frame, command)


def _as_arguments(frame: Frame, command: Value) -> Taints:
    return placement.placed_in(frame.library, frame.deep_taints(command), "argument")
