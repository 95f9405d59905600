"""The operation table, from which commands, tools and routes are derived."""

import difflib

from lsp_server.contracts.callers import PEOPLE, PEOPLE_AND_MCP, FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.operations.evidence.table import EVIDENCE_OPERATIONS
from lsp_server.operations.operation import Operation
from lsp_server.operations.setup.table import SETUP_OPERATIONS

_EVERYONE = frozenset(FrontEnd)

OPERATIONS = (
    Operation(
        "flow.assemble",
        "Assemble the flow's evidence into a prompt and a sealed bundle.",
        "bundles.assemble:assemble",
        PEOPLE_AND_MCP,
    ),
    Operation("flow.submit", "Send the assembled prompt to your agent command.", "bundles.submit:submit"),
    Operation(
        "verify", "Check a bundle's signature and digests.", "bundles.verify:verify", PEOPLE_AND_MCP, "reads"
    ),
    Operation(
        "report", "Write a report for a client, as Markdown or as one HTML page.", "bundles.report:report"
    ),
    Operation(
        "check",
        "Analyse the workspace and show the claims that stand.",
        "claims.check:check",
        PEOPLE_AND_MCP,
        "reads",
    ),
    Operation(
        "routes",
        "List the entry points, who can reach each, and its guards and claims.",
        "routes:routes",
        PEOPLE_AND_MCP,
        "reads",
    ),
    Operation(
        "sinks",
        "List the dangerous operations, each with its status.",
        "sinks:sinks",
        PEOPLE_AND_MCP,
        "reads",
    ),
    Operation(
        "trace", "Show where a value comes from, or where it goes.", "sinks:trace", PEOPLE_AND_MCP, "reads"
    ),
    Operation(
        "index", "Fill the cache, so that the next run is quick.", "claims.check:index", effect="reads"
    ),
    Operation(
        "ir", "Print the intermediate representation of a file.", "ir:ir", frozenset({FrontEnd.CLI}), "reads"
    ),
    Operation("baseline", "Record today's claims as known debt.", "claims.baseline:baseline"),
    Operation("claims.add", "Record a finding of your own on any lines.", "claims.own:add"),
    Operation("claims.remove", "Remove a finding of your own.", "claims.own:remove", effect="destroys"),
    Operation("feedback.accept", "Say that a claim or a patch is right.", "claims.feedback:accept"),
    Operation("feedback.reject", "Set a claim aside, or turn down a patch.", "claims.feedback:reject"),
    Operation(
        "feedback.modify", "Correct a claim or a patch. A claim still stands.", "claims.feedback:modify"
    ),
    Operation(
        "feedback.defer", "Leave a claim or a patch for later. A claim still stands.", "claims.feedback:defer"
    ),
    Operation("feedback.withdraw", "Take a verdict back.", "claims.feedback:withdraw", effect="destroys"),
    Operation(
        "undo",
        "Take back a verdict, a withdrawal or a change to the baseline that this server made.",
        "claims.undo:undo",
        frozenset({FrontEnd.LSP}),
    ),
    Operation(
        "feedback.export",
        "Print all feedback as JSON Lines, with user ids hashed.",
        "claims.feedback:export",
        effect="reads",
    ),
    Operation(
        "feedback.migrate",
        "Rewrite verdicts and the baseline of format version 1, which depend on secrets and on layout.",
        "claims.baseline:migrate",
    ),
    Operation(
        "feedback.record",
        "Propose a verdict on a claim or a patch. A person decides; nothing is suppressed.",
        "claims.feedback:record",
        _EVERYONE - PEOPLE,
        route="POST /rfc/feedback",
    ),
    Operation(
        "refactor",
        "Make one edit to the code at the cursor.",
        "edits:refactor",
        frozenset({FrontEnd.LSP}),
        "destroys",
    ),
    *EVIDENCE_OPERATIONS,
    Operation(
        "jobs",
        "Start a spec in the background, poll it, or cancel it.",
        "jobs:jobs",
        _EVERYONE,
        "destroys",
        route="POST /rfc/jobs",
    ),
    Operation(
        "campaign",
        "Run one spec over the repositories that a file lists.",
        "jobs:campaign_from_file",
        effect="destroys",
    ),
    Operation(
        "campaigns",
        "Run one spec over many configured repositories.",
        "jobs:campaign_of_configured",
        frozenset({FrontEnd.HTTP}),
        "destroys",
        route="POST /rfc/campaigns",
    ),
    Operation(
        "policy.check",
        "Check a policy's form, its guards, and that each rule can match.",
        "policy:check",
        effect="reads",
    ),
    Operation("policy.sign", "Seal a policy with its digest, and sign it.", "policy:sign"),
    Operation("policy.verify", "Check a policy's digest and signature.", "policy:verify", effect="reads"),
    Operation("policy.match", "Give a policy's advice for a context.", "policy:match", effect="reads"),
    Operation(
        "policy.stats",
        "Count matches per rule, fallbacks and guard violations.",
        "policy:stats",
        effect="reads",
    ),
    Operation(
        "claims.submit",
        "Have findings judged: each is confirmed, refuted, ungrounded or unchecked.",
        "review:submit",
        PEOPLE_AND_MCP,
    ),
    Operation("review", "Send a bundle to the configured model, and judge its findings.", "review:review"),
    Operation(
        "explain",
        "Show the paths, rivals, verdict and assumptions of a claim or a request.",
        "runs.explain:explain",
        _EVERYONE,
        "reads",
        route="POST /rfc/explain",
    ),
    Operation(
        "replay",
        "Run a past request again on its stored inputs, and compare.",
        "runs.replay:replay",
        _EVERYONE,
        "reads",
        route="GET /rfc/replay/{request_id}",
    ),
    *SETUP_OPERATIONS,
    Operation(
        "plan",
        "Turn a sentence into validated specs, or ask what it means.",
        "specs:plan",
        _EVERYONE,
        "reads",
        route="POST /rfc/plan",
    ),
    Operation(
        "validate",
        "Check a spec and its guardrails without running it.",
        "specs:validate",
        _EVERYONE,
        "reads",
        route="POST /rfc/validate",
    ),
    Operation(
        "execute",
        "Run an analyze, retrieve or edit spec.",
        "specs:execute",
        _EVERYONE,
        "destroys",
        route="POST /rfc/execute",
    ),
    Operation("resume", "Decide on a spec that a guardrail held back.", "specs:resume", effect="destroys"),
    Operation(
        "sessions",
        "Pin a snapshot for a series of specs, and list what was run on it.",
        "specs:sessions",
        _EVERYONE,
        route="POST /rfc/sessions",
    ),
)


def offered_by(front_end: FrontEnd) -> list[Operation]:
    return [operation for operation in OPERATIONS if front_end in operation.front_ends]


def operation_named(name: str) -> Operation:
    by_name = {operation.name: operation for operation in OPERATIONS}
    if name in by_name:
        return by_name[name]
    near = difflib.get_close_matches(name, by_name, n=3, cutoff=0)
    raise ClaimantError(f"There is no operation {name}.", f"Try {', '.join(near)}.", code=ErrorCode.NOT_FOUND)
