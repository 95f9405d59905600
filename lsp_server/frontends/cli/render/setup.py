"""`key`, `trust`, `doctor` and `purge` as text."""

import json
from typing import TYPE_CHECKING

from lsp_server.frontends.cli.output import Output, Renderer, styled

if TYPE_CHECKING:
    from lsp_server.operations.setup.doctor import Diagnosis
    from lsp_server.operations.setup.keys import ChosenKey, KeyList
    from lsp_server.operations.setup.purge import Purge
    from lsp_server.operations.setup.signers import SignersChanged
    from lsp_server.operations.setup.trust import Trust

_STATUS_STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "problem": "bold red"}


def show_keys(result: "KeyList", _request: object, out: Output) -> None:
    if result.keys:
        out.table(
            (
                [styled("chosen" * key.chosen, "green"), key.label, key.fingerprint, key.description]
                for key in result.keys
            ),
            header=["", "Your key", "Fingerprint", "About"],
        )
        out.line()
    if result.signers:
        rows = ([signer.name, signer.fingerprint or styled("damaged", "red")] for signer in result.signers)
        out.table(rows, header=["Trusted signer", "Fingerprint"])
        out.line()
    out.line(styled(result.message, "bold"))


def show_change(result: "ChosenKey | SignersChanged", _request: object, out: Output) -> None:
    out.line(result.message)
    for warning in result.warnings:
        out.note(warning)


def show_trust(result: "Trust", _request: object, out: Output) -> None:
    for setting in result.settings:
        state = styled("trusted", "green") if setting.trusted else styled("ignored", "yellow")
        out.line(state, "  ", setting.key, " = ", json.dumps(setting.value, ensure_ascii=False))
    is_new = any(setting.trusted and not setting.was_trusted for setting in result.settings)
    out.line(result.summary, " `claimant trust --revoke` undoes it." * is_new)


def show_diagnosis(result: "Diagnosis", _request: object, out: Output) -> None:
    out.table(
        [styled(check.status, _STATUS_STYLES[check.status]), check.name, check.detail]
        for check in result.checks
    )
    out.line()
    out.line(styled(result.summary, "bold"))


def show_purge(result: "Purge", _request: object, out: Output) -> None:
    out.table(
        [f"{one.size_bytes / 2**20:,.1f} MiB", (one.root or one.name) + " (gone)" * one.gone]
        for one in result.workspaces
    )
    out.line(result.summary)


RENDERERS: dict[str, Renderer] = {
    "key.list": show_keys,
    "key.choose": show_change,
    "key.trust": show_change,
    "key.distrust": show_change,
    "trust": show_trust,
    "doctor": show_diagnosis,
    "purge": show_purge,
}
