"""The rows of the operation table for setting Claimant up."""

from lsp_server.contracts.callers import FrontEnd
from lsp_server.operations.operation import Operation

SETUP_OPERATIONS = (
    Operation(
        "key.list",
        "List your SSH keys, and the signers whom you trust.",
        "setup.keys:list_keys",
        effect="reads",
    ),
    Operation("key.choose", "Choose the key that signs your bundles.", "setup.keys:choose"),
    Operation("key.trust", "Trust the signer of a bundle, or a public key.", "setup.signers:trust"),
    Operation("key.distrust", "Stop trusting a signer.", "setup.signers:distrust"),
    Operation("trust", "Allow the workspace's settings that name programs or places.", "setup.trust:trust"),
    Operation(
        "doctor", "Check that all is in place, and say what is not.", "setup.doctor:doctor", effect="reads"
    ),
    Operation(
        "purge",
        "Delete the audit log and the cache, which hold copies of the code.",
        "setup.purge:purge",
        frozenset({FrontEnd.CLI}),
        "destroys",
    ),
)
