"""From what was typed to the arguments of a request, and the workspace that they are about."""

import os
import re
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsp_server.contracts.errors import ClaimantError
from lsp_server.frontends.cli.parameters import Parameter
from lsp_server.operations.request import Cli
from lsp_server.signing.strict_json import MAX_BYTES, parse_json
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import Workspace, marked_root

_SELECTOR = re.compile(r"::|#|:(?=\d)")


def request_arguments(
    parameters: Mapping[str, Parameter], typed: Mapping[str, Any], root: str | None
) -> dict[str, Any]:
    """Only what the user gave, so that the request's own defaults hold."""
    return {
        key: _value(parameters[key], value, root)
        for key, value in typed.items()
        if value is not None and value != ()
    }


def open_workspace(root: str | None, store: str | None, starts: list[str]) -> Workspace:
    """The workspace at `root`, or else the one that holds the paths `starts`, or the current folder."""
    chosen_store = Path(store) if store else None
    if root:
        return Workspace(Path(root).expanduser(), store=chosen_store)
    places = [place for start in starts if (place := _existing_part(start))] or [Path.cwd()]
    if marked := marked_root(places[0]):
        return Workspace(marked, store=chosen_store)
    folders = [Path(os.path.realpath(place if place.is_dir() else place.parent)) for place in places]
    upward = (folders[0], *folders[0].parents)
    folder = next((above for above in upward if all(f.is_relative_to(above) for f in folders)), folders[0])
    # A file that lies in such a folder is alone: the subfolders hold other people's projects.
    catch_alls = (os.path.expanduser("~"), tempfile.gettempdir(), folder.anchor)  # noqa: PTH111
    is_lone = all(place.is_file() for place in places) and set(folders) == {folder}
    shallow = is_lone and str(folder) in map(os.path.realpath, catch_alls)
    return Workspace(folder, store=chosen_store, shallow=shallow)


def _value(parameter: Parameter, typed: Any, root: str | None) -> Any:
    if parameter.is_mapping:
        return dict(_pair(parameter, text) for text in typed)
    if not parameter.is_list:
        return _item(parameter, typed, root)
    if parameter.has(Cli.COMMA_SEPARATED):
        typed = [piece.strip() for text in typed for piece in text.split(",") if piece.strip()]
    return [_item(parameter, text, root) for text in typed]


def _item(parameter: Parameter, typed: Any, root: str | None) -> Any:
    if parameter.has(Cli.JSON_FILE):
        if typed == "-":
            return parse_json(sys.stdin.buffer.read(MAX_BYTES + 1), "Standard input")
        return parse_json(read_bytes(Path(_absolute(typed, root))), typed)
    if parameter.is_inline_json:
        return parse_json(os.fsencode(typed), f"The value of {parameter.spelling}")
    if parameter.is_path:
        return _absolute(typed, root)
    if parameter.has(Cli.PATH_OR_NAME) and os.path.isfile(file := _absolute(typed, root)):  # noqa: PTH113
        return file
    return typed


def _pair(parameter: Parameter, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ClaimantError(f"{parameter.flag} got {text!r}.", "Write it as KEY=VALUE.", field=parameter.key)
    return key, value


def _absolute(typed: str, root: str | None) -> str:
    """From the current folder, or from `--root` if the file is only there. A selector stays as typed."""
    here, there = (os.path.join(Path(base).absolute(), typed) for base in (".", root or "."))  # noqa: PTH118
    return there if root and not _existing_part(here) and _existing_part(there) else here


def _existing_part(text: str) -> Path | None:
    """The file or folder that the text names, with or without a selector after it."""
    ends = [len(text), *reversed([selector.start() for selector in _SELECTOR.finditer(text)])]
    return next((Path(text[:end]) for end in ends if os.path.exists(text[:end])), None)  # noqa: PTH110
