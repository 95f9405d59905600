"""What is certain about the workspace's own paths and files, and about temporary ones."""

import posixpath
import re

from lsp_server.engine.refute.proofs.domain import Exact, Known, Made, OwnPath, is_literal

_KEEP_THE_PATH = ("os.fspath", "str")
_NORMALISE = ("os.path.abspath", "os.path.realpath", "os.path.normpath")
_RELATIVE = re.compile(r"[\w .-]+(/[\w .-]+)*")
_TEMPORARY = {
    "tempfile.NamedTemporaryFile": Made.TEMPORARY_FILE,
    "tempfile.TemporaryDirectory": Made.TEMPORARY_FOLDER,
    "tempfile.mkdtemp": Made.TEMPORARY_PATH,
}


def result_of(name: str, given: list[Known], labels: tuple[str, ...]) -> Known | None:
    """Of a library function."""
    if name in _TEMPORARY:
        return _TEMPORARY[name] if all(map(is_literal, given)) else None
    if not (given and isinstance(first := given[0], OwnPath)) or labels[0]:
        return None
    if first.form == "content":
        return first if name == "compile" else None
    if first.form == "file":
        return None
    if name in ("open", "io.open"):
        return _opened(first, given[1:], labels[1:])
    if any(labels):
        return None
    if name in ("os.path.join", "pathlib.Path"):
        return _joined(OwnPath(first.path, "string" if name == "os.path.join" else "object"), given[1:])
    if len(given) > 1:
        return None
    if name == "os.path.dirname":
        return _parent(OwnPath(first.path, "string"))
    if name in _NORMALISE:
        return OwnPath(first.normalised, "string")
    return OwnPath(first.path, "string") if name in _KEEP_THE_PATH else None


def method(receiver: OwnPath, name: str, given: list[Known], labels: tuple[str, ...]) -> Known | None:
    match receiver.form, name:
        case "object", "absolute":
            return receiver
        case "object", "resolve":
            return OwnPath(receiver.normalised, "object")
        case "object", "joinpath":
            return _joined(receiver, given)
        case "object", "open":
            return _opened(receiver, given, labels)
        case ("object", "read_text") | ("file", "read") if not given or labels == ("encoding",):
            return OwnPath(receiver.normalised, "content")
    return None


def attribute(owner: Known, name: str) -> Known | None:
    if isinstance(owner, OwnPath) and (owner.form, name) == ("object", "parent"):
        return _parent(owner)
    is_temporary = owner in (Made.TEMPORARY_FILE, Made.TEMPORARY_FOLDER)
    return Made.TEMPORARY_PATH if is_temporary and name == "name" else None


def entered(manager: Known) -> Known | None:
    """What `with` binds."""
    if manager is Made.TEMPORARY_FOLDER:
        return Made.TEMPORARY_PATH
    is_file = manager is Made.TEMPORARY_FILE or (isinstance(manager, OwnPath) and manager.form == "file")
    return manager if is_file else None


def is_path(value: Known) -> bool:
    return value is Made.TEMPORARY_PATH or (isinstance(value, OwnPath) and value.form in ("string", "object"))


def _parent(start: OwnPath) -> OwnPath | None:
    """Python takes off the last part as it is written, even if that is `..`."""
    folder, _, last = start.path.rpartition("/")
    return None if last in (".", "..") else OwnPath(folder or ".", start.form)


def _joined(start: OwnPath, parts: list[Known]) -> OwnPath | None:
    texts = [part.value for part in parts if isinstance(part, Exact) and isinstance(part.value, str)]
    if len(texts) < len(parts) or not all(map(_RELATIVE.fullmatch, texts)):
        return None
    joined = OwnPath(posixpath.join(start.path, *texts).removeprefix("./"), start.form)
    return None if joined.normalised.partition("/")[0] == ".." else joined


def _opened(path: OwnPath, given: list[Known], labels: tuple[str, ...]) -> OwnPath | None:
    modes = [value for value, label in zip(given, labels, strict=True) if label != "encoding"]
    is_read = all(isinstance(mode, Exact) and mode.value in ("r", "rt", "rb") for mode in modes)
    return OwnPath(path.path, "file") if is_read else None
