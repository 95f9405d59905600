"""Settings for retrieval."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings.scope import Scope


class RetrievalSettings(Contract):
    embedding_model: Annotated[str, Scope.NEEDS_TRUST] = Field(
        default="Xenova/all-MiniLM-L6-v2",
        min_length=1,
        description="The ONNX model for `vector` and `hybrid` retrieval: a Hugging Face name, or a folder.",
    )
