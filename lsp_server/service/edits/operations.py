from lsp_server.service.operation import FrontEnd, Operation

OPERATIONS = (
    Operation(
        "refactor",
        "Make one edit to the code at the cursor.",
        "edits.at_cursor:refactor",
        frozenset({FrontEnd.LSP}),
        "destroys",
    ),
)
