"""Showing a command's result, for the editors and code actions that would otherwise drop it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types

from lsp_server.frontends.lsp.editor_arguments import EditorArguments
from lsp_server.frontends.lsp.project import OpenProject

_FILE_FIELDS = ("path", "prompt_path", "reply_path", "output_path")


def present(project: OpenProject, result: Mapping[str, Any], editor_arguments: EditorArguments) -> None:
    client = project.client
    if editor_arguments.clipboard and result.get("prompt"):
        client.announce("clipboard", {"text": result["prompt"]})
    if editor_arguments.announce:
        if summary := _summary(result):
            client.show(summary)
        for warning in [*result.get("warnings", ()), *result.get("problems", ())]:
            client.show(
                warning if isinstance(warning, str) else warning["message"], types.MessageType.Warning
            )
    if editor_arguments.reveal and (path := _file_of(result)):
        # The justification's line is ASCII up to the cursor, so its column is the same in every unit.
        at = types.Position(result["line"], result["column"]) if "column" in result else None
        if not client.reveal(project.uri_of(path), at):
            client.show(f"Open {path}{f' at line {at.line + 1}' if at else ''}.")


def _summary(result: Mapping[str, Any]) -> str:
    if said := result.get("message") or result.get("summary"):
        return str(said)
    if "suggestions" not in result:
        return ""
    advice = []
    for one in result["suggestions"]:
        action, reasons = one["action"].replace("_", " ").capitalize(), "; ".join(one["reasons"])
        advice.append(f"{action} E{one['evidence']['evidence_id']}: {reasons}.")
    return " ".join(advice) or "There is nothing to suggest."


def _file_of(result: Mapping[str, Any]) -> Path | None:
    for holder in (result, *(result.get("evidence") or ())[:1]):
        for field in _FILE_FIELDS:
            if holder.get(field):
                return Path(holder[field])
    return None
