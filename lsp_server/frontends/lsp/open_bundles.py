"""Commands about bundles, made to act on the bundle or the prompt that the user is looking at."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from lsp_server.bundles.checking import check_bundle
from lsp_server.bundles.opened import is_bundle_output, is_prompt, name_of
from lsp_server.bundles.outputs import PROMPT_FILE
from lsp_server.bundles.used_options import Options, UsedOptions, options_among
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.progress import Reporter
from lsp_server.frontends.lsp.editor_arguments import EditorArguments
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.uris import real_path
from lsp_server.workspace.files import read_text
from lsp_server.workspace.tokens import count_tokens
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace

_Json = dict[str, Any]


class _Shown(NamedTuple):
    path: Path
    text: str | None
    """None where the editor does not hold it."""


def run_on_what_is_shown(
    project: OpenProject,
    operation: str,
    arguments: _Json,
    editor_arguments: EditorArguments,
    reporter: Reporter,
) -> _Json:
    shown = _output_shown(project, editor_arguments)
    if operation == "flow.assemble":
        return _assemble(project, arguments, editor_arguments, shown, reporter)
    if isinstance(named := arguments.get("bundle"), str):
        shown = _held(project, project.root / named, editor_arguments)
        arguments = {"shown_text": shown.text} | arguments
    elif shown and not arguments.get("public_key"):
        arguments = arguments | {"bundle": str(shown.path), "shown_text": shown.text}
    return project.run(operation, arguments, reporter)


def _output_shown(project: OpenProject, editor_arguments: EditorArguments) -> _Shown | None:
    path = real_path(editor_arguments.uri) if editor_arguments.uri else None
    shown = _held(project, path, editor_arguments) if path else None
    return shown if shown and is_bundle_output(*shown) else None


def _held(project: OpenProject, path: Path, editor_arguments: EditorArguments) -> _Shown:
    if (
        editor_arguments.uri
        and editor_arguments.uri_text is not None
        and real_path(editor_arguments.uri) == path
    ):
        return _Shown(path, editor_arguments.uri_text)
    document = project.server.documents.get(path)
    return _Shown(path, document.text if document else None)


def _assemble(
    project: OpenProject,
    arguments: _Json,
    editor_arguments: EditorArguments,
    shown: _Shown | None,
    reporter: Reporter,
) -> _Json:
    used, options = project.session.used_options, options_among(arguments)
    keeps = editor_arguments.keep_options and not options
    if keeps:
        is_copy = arguments.get("to") == "clipboard"
        if shown and is_copy:
            return _copy_of(project.workspace, shown)
        kept = used.of_file(shown.path) if shown else None
        if kept is None and (is_copy or arguments.get("dry_run")):
            kept = _last_options(project, used)
        options = kept or {}
    result = project.run("flow.assemble", arguments | options, reporter)
    used.add(options, result["digest"])
    if keeps and options:
        listed = " ".join(
            f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items()
        )
        result["notes"].insert(0, f"Kept the options {listed}.")
    return result | {"options": options}


def _last_options(project: OpenProject, used: UsedOptions) -> Options | None:
    """A prompt that is open may be older than the server."""
    last, prompt = used.last(), project.store / "build" / PROMPT_FILE
    return used.of_file(prompt) if last is None and prompt in project.server.documents else last


def _copy_of(workspace: Workspace, shown: _Shown) -> _Json:
    """Assembling again would give another prompt wherever the pins or the code have changed since."""
    if is_prompt(shown.path):
        text = read_text(shown.path) if shown.text is None else shown.text
    else:
        text = check_bundle(workspace, FrontEnd.LSP, str(shown.path), shown.text).prompt()
    name, tokens = name_of(workspace, shown.path), count_tokens(text)
    return {
        "summary": f"Copied the prompt of {name} ({counted(tokens, 'token')}).",
        "prompt": text,
        "tokens": tokens,
        "copied_from": name,
        "left_out": [],
        "notes": [],
    }
