"""The operations on claims."""

from lsp_server.service.operation import PEOPLE, FrontEnd, Operation

_AGENTS = frozenset({FrontEnd.MCP, FrontEnd.HTTP})

OPERATIONS = (
    Operation(
        "check",
        "Analyse the workspace and show the claims that stand.",
        "claims.check:check",
        front_ends=PEOPLE | {FrontEnd.MCP},
        effect="reads",
    ),
    Operation(
        "index", "Fill the cache, so that the next run is quick.", "claims.index:index", effect="reads"
    ),
    Operation("baseline", "Record today's claims as known debt.", "claims.baseline:baseline"),
    Operation("claims.add", "Record a finding of your own on any lines.", "claims.own_claims:add"),
    Operation(
        "claims.remove", "Withdraw a finding of your own.", "claims.own_claims:remove", effect="destroys"
    ),
    Operation("feedback.accept", "Say that a claim or a patch is right.", "claims.feedback:accept"),
    Operation("feedback.reject", "Set a claim aside, or turn down a patch.", "claims.feedback:reject"),
    Operation(
        "feedback.modify", "Correct a claim or a patch. A claim still stands.", "claims.feedback:modify"
    ),
    Operation(
        "feedback.defer", "Leave a claim or a patch for later. A claim still stands.", "claims.feedback:defer"
    ),
    Operation(
        "feedback.export",
        "Print all feedback as JSON Lines, with user ids hashed.",
        "claims.export:export",
        effect="reads",
    ),
    Operation(
        "feedback.migrate",
        "Rewrite verdicts and the baseline of format version 1, which depend on secrets and on layout.",
        "claims.migrating:migrate",
    ),
    Operation(
        "feedback.record",
        "Propose a verdict on a claim or a patch. A person decides; nothing is suppressed.",
        "claims.feedback:record",
        front_ends=_AGENTS,
        route="POST /rfc/feedback",
    ),
)
