"""Showing a command's result, for the editors and code actions that would otherwise drop it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types

from lsp_server.frontends.lsp.site import Site

_FILE_FIELDS = ("path", "prompt_path", "reply_path", "output_path")


def present(site: Site, result: Mapping[str, Any], *, announce: bool, reveal: bool, clipboard: bool) -> None:
    client = site.client
    if clipboard and result.get("prompt"):
        client.announce("clipboard", {"text": result["prompt"]})
    if announce:
        if summary := result.get("message") or result.get("summary"):
            client.show(summary)
        for warning in result.get("warnings") or ():
            client.show(warning, types.MessageType.Warning)
    if reveal and (path := _file_of(result)):
        # The justification's line is ASCII up to the cursor, so its column is the same in every unit.
        at = types.Position(result["line"], result["column"]) if "column" in result else None
        if not client.reveal(site.uri_of(path), at):
            client.show(f"Open {path}{f' at line {at.line + 1}' if at else ''}.")


def _file_of(result: Mapping[str, Any]) -> Path | None:
    for holder in (result, *(result.get("evidence") or ())[:1]):
        for field in _FILE_FIELDS:
            if holder.get(field):
                return Path(holder[field])
    return None
