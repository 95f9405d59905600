"""The policy file that a request names."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from lsp_server.advice.files import usable_policy
from lsp_server.advice.policy import MAX_POLICY_BYTES, Policy
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli
from lsp_server.workspace.files import read_text

PolicyFile = Annotated[str, Cli.POSITIONAL, Cli.PATH, Field(description="The policy, a JSON file.")]


def located(context: Context, file: str) -> tuple[Path, str]:
    """Where the file is, and what messages call it."""
    root = context.workspace.root
    path = root / file
    return path, path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def named_policy(context: Context, file: str) -> Policy:
    path, name = located(context, file)
    policy = usable_policy(read_text(path, MAX_POLICY_BYTES), name)
    if not policy.policy_signature:
        context.reporter.say(f"{name} is unsigned.")
    return policy
