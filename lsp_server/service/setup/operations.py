from lsp_server.service.operation import FrontEnd, Operation

OPERATIONS = (
    Operation("trust", "Allow the workspace's settings that name programs or places.", "setup.trust:trust"),
    Operation(
        "doctor", "Check that all is in place, and say what is not.", "setup.doctor:doctor", effect="reads"
    ),
    Operation(
        "purge",
        "Delete the audit log and the cache, which hold copies of the code.",
        "setup.purge:purge",
        front_ends=frozenset({FrontEnd.CLI}),
        effect="destroys",
    ),
)
