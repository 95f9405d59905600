"""`trust`, `doctor` and `purge` as text."""

import json
from typing import TYPE_CHECKING

from lsp_server.frontends.cli.output import Output, Renderer, styled

if TYPE_CHECKING:
    from lsp_server.operations.setup.doctor import Diagnosis
    from lsp_server.operations.setup.purge import Purge
    from lsp_server.operations.setup.trust import Trust

_STATUS_STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "problem": "bold red"}


def show_trust(result: "Trust", _request: object, out: Output) -> None:
    for setting in result.settings:
        state = styled("trusted", "green") if setting.trusted else styled("ignored", "yellow")
        out.line(state, "  ", setting.key, " = ", json.dumps(setting.value, ensure_ascii=False))
    out.line(result.summary)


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


RENDERERS: dict[str, Renderer] = {"trust": show_trust, "doctor": show_diagnosis, "purge": show_purge}
