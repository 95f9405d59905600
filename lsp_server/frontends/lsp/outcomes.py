"""Showing a command's result, for the editors and code actions that would otherwise drop it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types

from lsp_server.contracts.claims import Location
from lsp_server.frontends.lsp.editor_arguments import EditorArguments
from lsp_server.frontends.lsp.places import Places
from lsp_server.frontends.lsp.project import OpenProject

_FILE_FIELDS = ("path", "prompt_path", "reply_path", "output_path")
_MOST_STEPS_SAID = 5
_TRACE = "trace"


def present(
    project: OpenProject, operation: str, result: Mapping[str, Any], editor_arguments: EditorArguments
) -> None:
    client = project.client
    if editor_arguments.clipboard and result.get("prompt"):
        client.announce("clipboard", {"text": result["prompt"]})
    if editor_arguments.preview:
        client.announce("preview", project.label())
    if editor_arguments.announce:
        _announce(project, operation, result)
    if editor_arguments.reveal and (path := _file_of(result)):
        # The justification's line is ASCII up to the cursor, so its column is the same in every unit.
        at = types.Position(result["line"], result["column"]) if "column" in result else None
        if not client.reveal(project.uri_of(path), at):
            client.show(f"Open {path}{f' at line {at.line + 1}' if at else ''}.")


def with_positions(project: OpenProject, operation: str, result: dict[str, Any]) -> dict[str, Any]:
    """A trace's steps get the editor's positions. Reads files, so use it on a thread."""
    if operation != _TRACE:
        return result
    places, as_json = Places(project, project.documents, {}), project.client.protocol.as_json
    steps = [step | as_json(places.locate(Location(**step["location"]))) for step in result["steps"]]
    return result | {"steps": steps}


def _announce(project: OpenProject, operation: str, result: Mapping[str, Any]) -> None:
    client = project.client
    if operation == _TRACE and client.hears_notifications:
        client.announce("trace", {**project.label(), **result})
        return
    message = _trace_ends(result) if operation == _TRACE else _summary(result)
    warnings = [
        one if isinstance(one, str) else one["message"]
        for one in (*result.get("warnings", ()), *result.get("problems", ()))
    ]
    if client.option("outcomes") is True:
        outcome = {
            "operation": operation,
            "message": message,
            "warnings": warnings,
            "undo": result.get("undo"),
        }
        client.protocol.notify("claimant/outcome", project.label() | outcome)
        return
    if message:
        client.show(message)
    for warning in warnings:
        client.show(warning, types.MessageType.Warning)


def _trace_ends(trace: Mapping[str, Any]) -> str:
    ends = (step for step in trace["steps"] if step["kind"] not in ("value", "constant"))
    places = [
        f"{one['location']['file_path']}:{one['location']['start_line']}: {one['note']}." for one in ends
    ]
    return " ".join([trace["summary"], *list(dict.fromkeys(places))[:_MOST_STEPS_SAID]])


def _summary(result: Mapping[str, Any]) -> str:
    if said := result.get("message") or result.get("summary"):
        return str(said)
    if "suggestions" not in result:
        return ""
    advice = []
    for one in result["suggestions"]:
        action, reasons = one["action"].replace("_", " ").capitalize(), "; ".join(one["reasons"])
        advice.append(f"{action} the pin at {one['evidence']['place']}: {reasons}.")
    return " ".join(advice) or "There is nothing to suggest."


def _file_of(result: Mapping[str, Any]) -> Path | None:
    for holder in (result, result.get("assembly") or {}, *(result.get("evidence") or ())[:1]):
        for field in _FILE_FIELDS:
            if holder.get(field):
                return Path(holder[field])
    return None
