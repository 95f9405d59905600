from lsp_server.service.operation import FrontEnd, Operation

OPERATIONS = (
    Operation(
        "jobs",
        "Start a spec in the background, poll it, or cancel it.",
        "jobs.managing:jobs",
        frozenset(FrontEnd),
        "destroys",
        "POST /rfc/jobs",
    ),
    Operation(
        "campaign",
        "Run one spec over the repositories that a file lists.",
        "jobs.campaigns:campaign_from_file",
        effect="destroys",
    ),
    Operation(
        "campaigns",
        "Run one spec over many configured repositories.",
        "jobs.campaigns:campaign_of_configured",
        frozenset({FrontEnd.HTTP}),
        "destroys",
        "POST /rfc/campaigns",
    ),
)
