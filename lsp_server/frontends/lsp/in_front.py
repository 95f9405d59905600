"""Commands about bundles, made to act on the bundle or the prompt that the user is looking at."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from lsp_server.bundle.outputs import PROMPT_FILE
from lsp_server.frontends.lsp.delivery import Delivery
from lsp_server.frontends.lsp.site import Site
from lsp_server.frontends.lsp.uris import real_path
from lsp_server.service.bundles.opened import is_bundle_output, is_prompt, name_of
from lsp_server.service.bundles.options import Options, UsedOptions, options_among
from lsp_server.service.bundles.verify import BundleRequest, verdict_for
from lsp_server.service.context import Context
from lsp_server.workspace.files import read_text
from lsp_server.workspace.tokens import count_tokens
from lsp_server.workspace.wording import counted

_Json = dict[str, Any]


class _Shown(NamedTuple):
    path: Path
    text: str | None
    """None where the editor does not hold it."""


def run_on_what_is_shown(
    site: Site, context: Context, operation: str, arguments: _Json, delivery: Delivery
) -> _Json:
    shown = _output_in_front(site, delivery)
    if operation == "flow.assemble":
        return _assemble(site, context, arguments, delivery, shown)
    if isinstance(named := arguments.get("bundle"), str):
        shown = _held(site, site.root / named, delivery)
        arguments = {"shown_text": shown.text} | arguments
    elif shown:
        arguments = arguments | {"bundle": str(shown.path), "shown_text": shown.text}
    return context.run(operation, arguments).model_dump(mode="json")


def _output_in_front(site: Site, delivery: Delivery) -> _Shown | None:
    path = real_path(delivery.uri) if delivery.uri else None
    shown = _held(site, path, delivery) if path else None
    return shown if shown and is_bundle_output(*shown) else None


def _held(site: Site, path: Path, delivery: Delivery) -> _Shown:
    if delivery.uri and delivery.uri_text is not None and real_path(delivery.uri) == path:
        return _Shown(path, delivery.uri_text)
    document = site.session.documents.get(path)
    return _Shown(path, document.text if document else None)


def _assemble(
    site: Site, context: Context, arguments: _Json, delivery: Delivery, shown: _Shown | None
) -> _Json:
    used, options = context.residence.kept(UsedOptions), options_among(arguments)
    keeps = delivery.keep_options and not options
    if keeps:
        is_copy = arguments.get("to") == "clipboard"
        if shown and is_copy:
            return _copy_of(context, shown)
        kept = used.of_file(shown.path) if shown else None
        if kept is None and (is_copy or arguments.get("dry_run")):
            kept = _last_options(site, used)
        options = kept or {}
    result = context.run("flow.assemble", arguments | options).model_dump(mode="json")
    used.add(options, result["digest"])
    if keeps and options:
        listed = " ".join(
            f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items()
        )
        result["notes"].insert(0, f"Kept the options {listed}.")
    return result | {"options": options}


def _last_options(site: Site, used: UsedOptions) -> Options | None:
    """A prompt that is open may be older than the server."""
    last, prompt = used.last(), site.store / "build" / PROMPT_FILE
    return used.of_file(prompt) if last is None and prompt in site.session.documents else last


def _copy_of(context: Context, shown: _Shown) -> _Json:
    """Assembling again would give another prompt wherever the pins or the code have changed since."""
    if is_prompt(shown.path):
        text = read_text(shown.path) if shown.text is None else shown.text
    else:
        request = BundleRequest(bundle=str(shown.path), shown_text=shown.text)
        text = verdict_for(context, request).prompt()
    name, tokens = name_of(context.workspace, shown.path), count_tokens(text)
    return {
        "summary": f"Copied the prompt of {name} ({counted(tokens, 'token')}).",
        "prompt": text,
        "tokens": tokens,
        "copied_from": name,
        "left_out": [],
        "notes": [],
    }
