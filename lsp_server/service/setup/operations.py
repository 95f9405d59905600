from lsp_server.service.operation import Operation

OPERATIONS = (
    Operation("trust", "Allow the workspace's settings that name programs or places.", "setup.trust:trust"),
    Operation(
        "doctor", "Check that all is in place, and say what is not.", "setup.doctor:doctor", effect="reads"
    ),
)
