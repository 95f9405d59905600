"""The options of the prompt that an editor has shown, so that copying or previewing it changes none."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lsp_server.bundles.checking import current_flow
from lsp_server.bundles.document import Bundle
from lsp_server.bundles.opened import bundle_of
from lsp_server.bundles.payloads import TaskPayload, WorkspacePayload, read_payload
from lsp_server.claims.claimants.models.findings import asks_for_findings
from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import Workspace

Options = dict[str, Any]

# These say where the prompt goes, and not what it holds.
_DESTINATIONS = frozenset({"to", "dry_run", "out", "key", "no_sign"})


def options_among(arguments: Mapping[str, Any]) -> Options:
    return {name: value for name, value in arguments.items() if name not in _DESTINATIONS}


class UsedOptions:
    """Each flow has its own, since another task's tags or budget would leave out the wrong items."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last: dict[str | None, Options] = {}
        self._by_digest: dict[str, Options] = {}

    def add(self, options: Options, digest: str) -> None:
        self._last[current_flow(self._workspace)] = self._by_digest[digest] = options

    def last(self) -> Options | None:
        return self._last.get(current_flow(self._workspace))

    def of_file(self, path: Path) -> Options | None:
        """Those of a prompt or a bundle. None if it cannot be read, or is of another flow."""
        try:
            file = bundle_of(path)
            bundle = Bundle.model_validate(parse_json(read_bytes(file), file.name))
            task = read_payload(bundle, "task", TaskPayload)
            recorded = self._recorded_in(bundle, task)
        except (ClaimantError, ValidationError):
            return None
        if task.flow != current_flow(self._workspace):
            return None
        return self._by_digest.get(bundle.evidence_signature, recorded)

    def _recorded_in(self, bundle: Bundle, task: TaskPayload) -> Options:
        """Where they differ from the settings. A stranger's bundle can withhold more, and never less."""
        settings, made = self._workspace.settings, read_payload(bundle, "workspace", WorkspacePayload)
        options = task.choice.model_dump(exclude_defaults=True)
        if "types" in options:
            options["type"] = options.pop("types")
        prompt = bundle.payload("prompt") or {}
        if "format" in prompt:
            options["prompt_format"] = prompt["format"]
        if asks_for_findings(str(prompt.get("text"))):
            options["ask_findings"] = True
        if made.evidence_mode == "ref_only":
            options["evidence_mode"] = "ref_only"
        if "personal_data" in made.masking:
            options["mask_personal_data"] = True
        usual = {"budget": settings.token_budget} | {
            name: getattr(settings, name) for name in ("prompt_format", "evidence_mode", "mask_personal_data")
        }
        return {name: value for name, value in options.items() if usual.get(name) != value}
