"""The last assembled bundle, as MCP resources."""

import mcp_types as types

from lsp_server.contracts.errors import ClaimantError
from lsp_server.frontends.mcp.protocol import ProtocolError
from lsp_server.workspace.files import read_text
from lsp_server.workspace.workspace import Workspace

_FILES = {
    "claimant://bundle": ("build/bundle.json", "application/json", "The sealed bundle of the last assembly."),
    "claimant://prompt": ("build/prompt.mdctx", "text/markdown", "That bundle as a model reads it."),
}


def list_resources() -> types.ListResourcesResult:
    resources = [
        types.Resource(uri=uri, name=uri.rpartition("/")[2], mime_type=mime_type, description=description)
        for uri, (_, mime_type, description) in _FILES.items()
    ]
    return types.ListResourcesResult(resources=resources)


def read_resource(workspace: Workspace, uri: str) -> types.ReadResourceResult:
    if uri not in _FILES:
        raise ProtocolError(f"There is no such resource. Try {' or '.join(_FILES)}.")
    relative, mime_type, _ = _FILES[uri]
    try:
        file = workspace.stored(relative)
        if not file.is_file() or file.is_symlink():
            raise ClaimantError("No bundle has been assembled.", "Call flow_assemble first.")
        text = read_text(file)
    except ClaimantError as error:
        raise ProtocolError(str(error)) from error
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=uri, mime_type=mime_type, text=text)]
    )
