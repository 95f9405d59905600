from lsp_server.service.operation import FrontEnd, Operation

_EVERYONE = frozenset(FrontEnd)

OPERATIONS = (
    Operation(
        "plan",
        "Turn a sentence into validated specs, or ask what it means.",
        "specs.planning:plan",
        _EVERYONE,
        "reads",
        "POST /rfc/plan",
    ),
    Operation(
        "validate",
        "Check a spec and its guardrails without running it.",
        "specs.validation:validate",
        _EVERYONE,
        "reads",
        "POST /rfc/validate",
    ),
    Operation(
        "execute",
        "Run an analyze, retrieve or edit spec.",
        "specs.running:execute",
        _EVERYONE,
        "destroys",
        "POST /rfc/execute",
    ),
    Operation(
        "resume", "Decide on a spec that a guardrail held back.", "specs.resuming:resume", effect="destroys"
    ),
    Operation(
        "sessions",
        "Pin a snapshot for a series of specs, and list what was run on it.",
        "specs.sessions:sessions",
        _EVERYONE,
        route="POST /rfc/sessions",
    ),
)
