from lsp_server.service.operation import FrontEnd, Operation

_EVERYONE = frozenset(FrontEnd)

OPERATIONS = (
    Operation(
        "explain",
        "Show the paths, rivals, verdict and assumptions of a claim or a request.",
        "runs.explaining:explain",
        _EVERYONE,
        "reads",
        "POST /rfc/explain",
    ),
    Operation(
        "replay",
        "Run a past request again on its stored inputs, and compare.",
        "runs.replay:replay",
        _EVERYONE,
        "reads",
        "GET /rfc/replay/{request_id}",
    ),
)
