from lsp_server.service.operation import Operation

OPERATIONS = (
    Operation(
        "policy.check",
        "Check a policy's form, its guards, and that each rule can match.",
        "policy.checking:check",
        effect="reads",
    ),
    Operation("policy.sign", "Seal a policy with its digest, and sign it.", "policy.sealing:sign"),
    Operation(
        "policy.verify", "Check a policy's digest and signature.", "policy.sealing:verify", effect="reads"
    ),
    Operation(
        "policy.match", "Give a policy's advice for a context.", "policy.matching:match", effect="reads"
    ),
    Operation(
        "policy.stats",
        "Count matches per rule, fallbacks and guard violations.",
        "policy.statistics:stats",
        effect="reads",
    ),
)
