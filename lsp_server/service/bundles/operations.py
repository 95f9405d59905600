"""The operations on bundles."""

from lsp_server.service.operation import PEOPLE, FrontEnd, Operation

OPERATIONS = (
    Operation(
        "flow.assemble",
        "Assemble the flow's evidence into a prompt and a sealed bundle.",
        "bundles.assemble:assemble",
        PEOPLE | {FrontEnd.MCP},
    ),
    Operation("flow.submit", "Send the assembled prompt to your agent command.", "bundles.submit:submit"),
    Operation(
        "verify",
        "Check a bundle's signature and digests.",
        "bundles.verify:verify",
        PEOPLE | {FrontEnd.MCP},
        effect="reads",
    ),
    Operation("report", "Render a bundle as Markdown or as one HTML page.", "bundles.report:report"),
)
