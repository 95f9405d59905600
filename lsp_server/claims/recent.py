"""Which run showed which claim, so that a claim can be found again by its id with one judgement."""

import contextlib
import sys
from collections.abc import Iterable
from functools import cache
from typing import Literal

from pydantic import ValidationError

from lsp_server.claims.judgement import Judgement
from lsp_server.claims.routes.earlier import EarlierRoutes
from lsp_server.claims.store import CLAIMS
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.submissions import Submission
from lsp_server.engine.api import Options
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import LAST_CHECK_FILE, Workspace

_MOST_RECENT = 3


class RecentRun(Contract):
    """How a run was made, what other claimants said in it, and what it showed."""

    format_version: Literal[1] = 1
    options: Options
    submissions: list[Submission]
    claim_ids: frozenset[str]
    earlier_routes: EarlierRoutes | None = None
    """Without them, a `guard_removed` claim could not be found again."""
    groups: dict[str, list[str]] = {}
    """The claims of each group, by its id. Only the last check keeps them."""

    @classmethod
    def of(cls, judgement: Judgement) -> "RecentRun":
        inputs = judgement.inputs
        # People's own findings are read afresh.
        submissions = [each for each in inputs.submissions if each.name != CLAIMS]
        return cls.model_construct(
            options=inputs.options,
            submissions=submissions,
            earlier_routes=inputs.earlier_routes,
            claim_ids=judgement.claim_ids,
        )

    def is_like(self, other: "RecentRun") -> bool:
        names = [each.name for each in self.submissions]
        is_asked_alike = (self.options, self.earlier_routes) == (other.options, other.earlier_routes)
        return is_asked_alike and names == [each.name for each in other.submissions]


class RecentRuns:
    def __init__(self, workspace: Workspace) -> None:
        self._last_check = workspace.state_dir / LAST_CHECK_FILE
        self.runs: tuple[RecentRun, ...] = ()
        """Of this process, the newest first."""

    def add(self, judgement: Judgement) -> None:
        run, earlier = RecentRun.of(judgement), self.runs
        # The new run may be about other code, such as an old commit, so what its likes showed is kept.
        shown = run.claim_ids.union(*(each.claim_ids for each in earlier if each.is_like(run)))
        others = (each for each in earlier if not each.is_like(run))
        self.runs = (run.model_copy(update={"claim_ids": shown}), *others)[:_MOST_RECENT]

    def keep_for_later_commands(self, judgement: Judgement) -> None:
        groups = {group.id: group.claim_ids for group in judgement.groups.all()}
        run = RecentRun.of(judgement).model_copy(update={"groups": groups})
        with contextlib.suppress(ClaimantError):
            write_atomically(self._last_check, run.model_dump_json(), private=True)

    def that_showed(self, claim_ids: Iterable[str]) -> dict[str, RecentRun | None]:
        last_check = cache(self.last_check)

        def run_of(claim_id: str) -> RecentRun | None:
            run = next((run for run in self.runs if claim_id in run.claim_ids), None) or last_check()
            return run if run and claim_id in run.claim_ids else None

        return {claim_id: run_of(claim_id) for claim_id in claim_ids}

    def last_check(self) -> RecentRun | None:
        try:
            return RecentRun.model_validate_json(read_bytes(self._last_check, sys.maxsize))
        except (ClaimantError, ValidationError):
            return None
