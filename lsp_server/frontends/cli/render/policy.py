"""The policy commands as text. `policy match` has no renderer: its result is read by programs."""

from typing import TYPE_CHECKING

from lsp_server.frontends.cli.output import Output, Renderer, styled
from lsp_server.workspace.wording import counted

if TYPE_CHECKING:
    from lsp_server.claims.advice.signing import Signed, Verified
    from lsp_server.claims.advice.statistics import Stats
    from lsp_server.operations.policy import Checked

_STYLES = {
    "error": "bold red", "warning": "yellow", "info": "dim",
    "failed": "bold red", "passed": "green", "skipped": "yellow",
}  # fmt: skip


def show_checked(result: "Checked", _request: object, out: Output) -> None:
    for problem in result.problems:
        place = f"{out.path(result.file)}:{problem.line}:{problem.start_col + 1}: "
        level = styled(problem.level, _STYLES[problem.level])
        out.line(place, level, f": {problem.message} ", styled(f"[{problem.code}]", "dim"))
    levels = [problem.level for problem in result.problems]
    counts = [counted(levels.count(level), level) for level in ("error", "warning") if level in levels]
    out.line(styled(f"{result.file} has {' and '.join(counts) or 'no faults'}.", "bold"))


def show_signed(result: "Signed", _request: object, out: Output) -> None:
    out.line(result.summary)
    out.line(styled(f"policy_signature {result.policy_signature}", "dim"))


def show_verified(result: "Verified", _request: object, out: Output) -> None:
    out.table([styled(step.status, _STYLES[step.status]), step.name, step.detail] for step in result.checks)
    out.line(styled(result.summary, "bold"))


def show_stats(result: "Stats", _request: object, out: Output) -> None:
    used = [rule for rule in result.rules if rule.matches]
    if used:
        out.table([[f"{rule.matches:>7,}", rule.evidence_ref] for rule in used], header=["Matches", "Rule"])
        out.line()
    out.line(f"{len(used)} of {counted(len(result.rules), 'rule')} matched.")
    out.line(f"Fallback: {result.fallbacks:,} of {result.total:,} ({result.fallback_rate:.1%}).")
    out.table([[f"{count:,}", name] for name, count in result.fallback_types.items()], indent=2)
    rate = f"{result.guard_violation_rate:.1%}"
    out.line(f"Guard violations: {result.guard_violations:,} of {result.total:,} ({rate}).")
    broken = [guard for guard in result.guards if guard.violations]
    out.table([[f"{guard.violations:,}", guard.guard_id, guard.description] for guard in broken], indent=2)


RENDERERS: dict[str, Renderer] = {
    "policy.check": show_checked,
    "policy.sign": show_signed,
    "policy.verify": show_verified,
    "policy.stats": show_stats,
}
