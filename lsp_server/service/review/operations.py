from lsp_server.service.operation import PEOPLE, FrontEnd, Operation

OPERATIONS = (
    Operation(
        "claims.submit",
        "Have findings judged: each is confirmed, refuted, ungrounded or unchecked.",
        "review.submitting:submit",
        PEOPLE | {FrontEnd.MCP},
    ),
    Operation(
        "review", "Send a bundle to the configured model, and judge its findings.", "review.reviewing:review"
    ),
)
