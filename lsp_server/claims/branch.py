"""Which claims are new on the branch, for an editor that asks again after every save."""

from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.candidate import Origin
from lsp_server.claims.external import ExternalClaimants
from lsp_server.claims.inputs import Inputs
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.since import Comparison, merge_base
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace import git
from lsp_server.workspace.workspace import Workspace

_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")


class BranchComparison:
    """Analyses the merge base once, and again only when something that it depends on has changed."""

    def __init__(self, checker: Checker, external: ExternalClaimants) -> None:
        self._checker, self._external = checker, external
        self._kept: tuple[object, frozenset[str], Inputs] | None = None

    def compared(self, judgement: Judgement, revision: str | None, reporter: Reporter) -> Judgement:
        """The same claims as `check --since` gives them."""
        checker, snapshot, inputs = self._checker, judgement.snapshot, judgement.inputs
        workspace = checker.workspace
        base = merge_base(workspace, revision or main_branch(workspace))
        # A new file may be a renamed one, and another claimant's new finding may be on old lines.
        key = base, inputs.options, frozenset(snapshot.files), workspace.settings
        others = (each.candidate for each in judgement.ruling.entrants)
        outside = frozenset(one.claim.id for one in others if one.origin is not Origin.ENGINE)
        if not (self._kept and self._kept[0] == key and outside <= self._kept[1]):
            comparison = Comparison(workspace, base, snapshot, workspace.settings)
            engine = checker.engines.handle(inputs.options)
            self._kept = (
                key,
                outside,
                comparison.with_earlier_claims(inputs, engine, self._external, reporter),
            )
        kept = self._kept[2]
        earlier = {
            "earlier": kept.earlier,
            "earlier_routes": kept.earlier_routes,
            "present_files": sorted({*inputs.present_files, *kept.present_files}),
        }
        return checker.judge(snapshot, inputs.model_copy(update=earlier), reporter)


def main_branch(workspace: Workspace) -> str:
    if git.refusal(workspace.root):
        # `merge_base` says what is wrong.
        return "HEAD"
    for name in _MAIN_BRANCHES:
        if git.try_git(workspace.root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}"):
            return name
    raise ClaimantError(
        "This repository has no main branch to compare with.",
        "Name the branch that this one left.",
        code=ErrorCode.NOT_FOUND,
        field="since",
    )
