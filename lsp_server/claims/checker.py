"""From a query to a judgement. Every front end and feature gets its claims through here."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from lsp_server.claims.claimants.identity import CLAIM_ID
from lsp_server.claims.external import ExternalClaimants
from lsp_server.claims.inputs import Inputs, Query, gather_inputs, with_submissions
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.judging import judge
from lsp_server.claims.known_secrets import KnownSecrets
from lsp_server.claims.recent import RecentRun, RecentRuns
from lsp_server.claims.repo_suppressions import settings_for
from lsp_server.claims.store import ClaimStore
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import SILENT, Cancellation, Reporter
from lsp_server.engine.api import EngineHandle, EnginePool
from lsp_server.workspace.snapshot import Snapshot


class Checker:
    def __init__(
        self,
        engines: EnginePool,
        store: ClaimStore,
        external: ExternalClaimants,
        secrets: KnownSecrets,
        caller: FrontEnd,
    ) -> None:
        self.workspace = store.workspace
        self.engines, self.store, self.secrets = engines, store, secrets
        self.recent = RecentRuns(self.workspace)
        self._external, self._caller = external, caller

    def check(self, query: Query, reporter: Reporter = SILENT) -> Judgement:
        """Reads the workspace, runs the tools, and judges all that they and the engine claim."""
        settings = settings_for(self.workspace, repo_suppressions=query.repo_suppressions)
        inputs = self.inputs(query)
        snapshot = query.snapshot or self.workspace.snapshot(settings=settings)
        if query.is_partial:
            return judge(EngineHandle(inputs.options), snapshot, inputs, reporter, is_partial=True)
        comparison = None
        if query.since is not None:
            from lsp_server.claims.since import Comparison

            comparison = Comparison(self.workspace, query.since, snapshot, settings)
        if query.tools or query.imports or (query.configured and (settings.tools or settings.imports)):
            inputs = self._with_external_claims(query, snapshot, inputs, reporter)
        if comparison:
            engine = self.engines.handle(inputs.options, use_cache=query.use_cache)
            inputs = comparison.with_earlier_claims(inputs, engine, self._external, reporter)
        judgement = self.judge(snapshot, inputs, reporter, use_cache=query.use_cache)
        if comparison:
            judgement.since = comparison.metrics(judgement, self.store, self.secrets)
            judgement.earlier_files = comparison.earlier_files()
        return judgement

    def inputs(self, query: Query) -> Inputs:
        """For a run that must record its inputs before they are judged."""
        return gather_inputs(self.store, self.secrets, query, self._caller)

    @property
    def resident_mode(self) -> Mode:
        """That of the engine that this caller most likely has in memory, provided that it follows taint."""
        mode = self.workspace.settings.editor_mode
        is_resident = self._caller is FrontEnd.LSP and mode is not Mode.QUICK
        return mode if is_resident else Mode.DEEP

    def resident_inputs(self) -> Inputs:
        return self.inputs(Query(self.resident_mode))

    def current(self, reporter: Reporter) -> Judgement:
        """The engine's own claims on the code as it is now, for work that needs no other claimant's."""
        return self.check(Query(self.resident_mode), reporter)

    def judge(
        self, snapshot: Snapshot, inputs: Inputs, reporter: Reporter = SILENT, *, use_cache: bool = True
    ) -> Judgement:
        """Reads no file of the workspace, so a replay gives the same result."""
        judgement = judge(
            self.engines.handle(inputs.options, use_cache=use_cache), snapshot, inputs, reporter
        )
        self.recent.add(judgement)
        return judgement

    def find(self, claim_id: str, reporter: Reporter = SILENT) -> tuple[Judgement, Claim]:
        """The claim as it is in the code now, judged as in the run that showed it, if there is one."""
        if not CLAIM_ID.fullmatch(claim_id):
            fix = "An id is `c_` and 16 hex digits, as `claimant check` shows it."
            raise ClaimantError(
                f"{claim_id[:80]!r} is not a claim id.", fix, code=ErrorCode.NOT_FOUND, field="id"
            )
        for judgement in self.judgements_like(self.recent.that_showed([claim_id])[claim_id], reporter):
            if claim := judgement.claim(claim_id):
                return judgement, claim
        raise not_found([claim_id])

    def shown_groups(self) -> RecentRun | None:
        """The run whose groups this caller has seen. An editor shows them as they are now."""
        return None if self._caller is FrontEnd.LSP else self.recent.last_check()

    def judgements_like(self, run: RecentRun | None, reporter: Reporter = SILENT) -> Iterator[Judgement]:
        """Of the code as it is now, the cheapest first: as in that run, and then as the settings say."""
        if run:
            inputs = self.inputs(Query(submissions=run.submissions)).model_copy(
                update={"options": run.options, "earlier_routes": run.earlier_routes}
            )
            settings = settings_for(self.workspace, repo_suppressions=run.options.trust_sanitizers)
            yield self.judge(self.workspace.snapshot(settings=settings), inputs, reporter)
        settings = self.workspace.settings
        # Tools can take minutes, so they run only for a claim that is not found without them.
        for configured in (False, True) if settings.tools or settings.imports else (False,):
            yield self.check(Query(personal=True, configured=configured), reporter)

    def _with_external_claims(
        self, query: Query, snapshot: Snapshot, inputs: Inputs, reporter: Reporter
    ) -> Inputs:
        """The tools run while the engine works, and are stopped if it fails or is interrupted."""
        cancellation = Cancellation(reporter)
        with ThreadPoolExecutor(1) as background:
            submissions = background.submit(
                self._external.submissions,
                snapshot,
                cancellation,
                query.tools,
                query.imports,
                configured=query.configured,
                repo_suppressions=query.repo_suppressions,
            )
            try:
                with self.engines.handle(inputs.options, use_cache=query.use_cache).analysed(
                    snapshot, reporter
                ):
                    pass
                return with_submissions(self.workspace, inputs, submissions.result())
            finally:
                cancellation.cancel()


def not_found(names: Sequence[str]) -> ClaimantError:
    """For ids of claims and groups."""
    missing = " and no ".join(f"{'group' if name.startswith('g_') else 'claim'} {name}" for name in names)
    return ClaimantError(
        f"There is no {missing} in the code as it is now.",
        "Run `claimant check` again, with the tools, imports and `--since` that showed it.",
        editor_fix="A claim that you chose has gone or changed since it was listed. Choose again.",
        code=ErrorCode.NOT_FOUND,
        field="id",
    )
