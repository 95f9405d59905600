"""What the settings and the request set aside or grade differently."""

from collections.abc import Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.claimants.rules import is_named
from lsp_server.contracts.settings import Override
from lsp_server.workspace.patterns import path_matcher

EVERYWHERE = ["*"]


def apply_overrides(entrants: Sequence[Entrant], overrides: Sequence[Override]) -> None:
    for override in overrides:
        covers = path_matcher(tuple(override.paths))
        where = "" if override.paths == EVERYWHERE else f" for {', '.join(override.paths)}"
        for entrant in entrants:
            claim = entrant.candidate.claim
            if where and not covers(claim.location.file_path):
                continue
            for name in (claim.type, entrant.candidate.claimant):
                if entrant.void is None and is_named(override.disable, name):
                    entrant.void = f"Ignored: the settings disable {name}{where}"
                for pattern, severity in override.severity.items():
                    if is_named([pattern], name):
                        entrant.severity = severity
