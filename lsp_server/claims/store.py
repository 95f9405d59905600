"""The files that hold people's verdicts, baseline and findings, and what agents have submitted."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast, get_args

from pydantic import ValidationError

from lsp_server.anchors.anchor import Anchor, Placement
from lsp_server.anchors.locator import Locator
from lsp_server.claims.claimants.people import PersonClaim
from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import Verdict
from lsp_server.contracts.submissions import Submission
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import file_failure, read_bytes
from lsp_server.workspace.locking import locked
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.text import NotText, decode, split_lines
from lsp_server.workspace.workspace import Workspace

VERDICTS = "ctx/verdicts"
CLAIMS = "ctx/claims"
BASELINE = "ctx/baseline.jsonl"

_Model = TypeVar("_Model", bound=Contract)
_Value = TypeVar("_Value")


class Stored(NamedTuple, Generic[_Model]):
    items: dict[str, _Model]
    """By file name or line number."""
    problems: list[ClaimantError]


class Versions(NamedTuple):
    """A file's bytes on either side of a change. None where it did not exist."""

    before: bytes | None
    after: bytes | None


class ClaimStore:
    """Reads a file again only when it changes. Needs no lock, since each reading is checked before use."""

    def __init__(self, workspace: Workspace, locator: Locator, *, keeps_changes: bool = False) -> None:
        self.workspace = workspace
        self.undoable: dict[str, dict[Path, Versions]] | None = {} if keeps_changes else None
        """The last changes, by their tokens."""
        self._locator = locator
        self._readings: dict[str, tuple[object, object]] = {}

    def verdicts(self) -> Stored[Verdict]:
        return self._folder(self.workspace.stored(VERDICTS), Verdict, VERDICTS)

    def proposals(self) -> Stored[Verdict]:
        return self._folder(proposals_folder(self.workspace), Verdict, "proposals")

    def submitted(self) -> Stored[Submission]:
        return self._folder(submissions_folder(self.workspace), Submission, "submitted claims")

    def own_claims(self, *, only_listed: bool = False) -> Stored[PersonClaim]:
        """`only_listed` leaves out the files that are no part of the workspace, as with `--tracked`."""
        folder = self.workspace.stored(CLAIMS)
        return self._folder(
            folder, PersonClaim, CLAIMS, partial(self.workspace.counted, folder) if only_listed else list
        )

    def placed(self, anchors: Iterable[Anchor]) -> Iterator[Placement]:
        """Where the code of these claims is now."""
        return map(self._locator.view().locate, anchors)

    def baseline(self) -> Stored[BaselineEntry]:
        try:
            file = self.workspace.stored(BASELINE)
            return self._read(str(file), parse_baseline) if file.exists() else Stored({}, [])
        except ClaimantError as error:
            return Stored({}, [error])

    def remove_own_claim(self, name: str) -> None:
        remove_file(self.workspace.stored(f"{CLAIMS}/{name}"))

    def _folder(
        self, folder: Path, model: type[_Model], label: str, chosen: Callable[[list[str]], list[str]] = list
    ) -> Stored[_Model]:
        """`chosen` picks the files to read from all the names."""
        stored: Stored[_Model] = Stored({}, [])
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            return stored
        except OSError as error:
            return Stored(
                {}, [ClaimantError(f"Could not read {label}: {error.strerror}.", code=ErrorCode.IO)]
            )
        names = set(chosen([entry.name for entry in entries]))
        for entry in entries:
            if entry.name in names and entry.name.endswith(".json") and not entry.name.startswith("."):
                name = f"{label}/{entry.name}"
                try:
                    if entry.is_symlink():
                        raise ClaimantError(f"{name} is a link.", "Replace it with a file.")
                    stored.items[entry.name] = self._read(entry.path, lambda data: parsed(data, model, name))  # noqa: B023
                except ClaimantError as error:
                    stored.problems.append(error)
        return stored

    def _read(self, file: str, parse: Callable[[bytes], _Value]) -> _Value:
        try:
            stamp = settled_stamp(os.stat(file))  # noqa: PTH116
        except OSError:
            stamp = None
        known_stamp, value = self._readings.get(file, (None, None))
        if stamp is None or stamp != known_stamp:
            value = parse(read_bytes(Path(file)))
            self._readings[file] = (stamp, value)
        return cast(_Value, value)


def parsed(data: bytes, model: type[_Model], name: str) -> _Model:
    return _validated(parse_json(data, name), model, name)


def parse_baseline(data: bytes) -> Stored[BaselineEntry]:
    try:
        lines = split_lines(decode(data))
    except NotText as error:
        raise ClaimantError(f"{BASELINE} is not text: {error}.", "Save it as UTF-8.") from error
    stored: Stored[BaselineEntry] = Stored({}, [])
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            stored.items[str(number)] = BaselineEntry.model_validate_json(line)
        except ValidationError:
            try:
                parsed(line.encode(), BaselineEntry, f"Line {number} of {BASELINE}")
            except ClaimantError as error:
                stored.problems.append(error)
    return stored


def _validated(document: Any, model: type[_Model], name: str) -> _Model:
    version = document.get("format_version", 1) if isinstance(document, dict) else 1
    newest = max(get_args(model.model_fields["format_version"].annotation))
    if isinstance(version, int) and version > newest:
        cause = f"{name} has format version {version}, and this Claimant reads up to version {newest}."
        raise ClaimantError(cause, "Upgrade Claimant.", code=ErrorCode.CONFLICT)
    try:
        return model.model_validate(document)
    except ValidationError as error:
        field, problem = field_problems(error)[0]
        cause = f"{name} is not valid: {field or 'the file'}: {problem}."
        raise ClaimantError(cause, "Correct it, or restore it from version control.") from error


def model_bytes(model: Contract) -> bytes:
    text = json.dumps(model.model_dump(mode="json"), indent=2, ensure_ascii=False) + "\n"
    return text.encode("utf-8", "replace")


def write_model(file: Path, model: Contract, *, private: bool = False) -> None:
    write_atomically(file, model_bytes(model), private=private)


def remove_file(file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise file_failure("remove", file, error) from error


def writing(workspace: Workspace) -> AbstractContextManager[None]:
    """Keeps an editor and a command line from reading one file and each writing its own next version."""
    return locked(workspace.state_dir / "claims")


def submissions_folder(workspace: Workspace) -> Path:
    return workspace.state_dir / "claims"


def proposals_folder(workspace: Workspace) -> Path:
    return workspace.state_dir / "proposals"
