"""Policies as files: the shipped one, the workspace's own, and any that the user names."""

from functools import cache
from pathlib import Path
from typing import Any

from lsp_server.claims.advice.policy import MAX_POLICY_BYTES, Policy
from lsp_server.claims.advice.seal import check_seal
from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.files import read_text
from lsp_server.workspace.resources import shipped

POLICY_FOLDER = "ctx/policy"


def shipped_file() -> Path:
    return shipped("policy") / "claim_advice.json"


@cache
def shipped_policy() -> Policy:
    return usable_policy(read_text(shipped_file(), MAX_POLICY_BYTES), str(shipped_file()))


def parse_object(text: str, name: str) -> dict[str, Any]:
    document = parse_json(text.encode("utf-8", "replace"), name)
    if not isinstance(document, dict):
        raise ClaimantError(f"{name} is not a JSON object.", "It must start with `{`.")
    return document


def usable_policy(text: str, name: str) -> Policy:
    """The policy, unless its digest is wrong or a reference into it could mean two rules."""
    document = parse_object(text, name)
    if (seal := check_seal(document)).status == "wrong":
        raise ClaimantError(f"{name} cannot be trusted: {seal.detail}.", how_to_sign(name))
    policy = Policy.of(document, name)
    for _, message in policy.id_clashes():
        raise ClaimantError(f"{name} is ambiguous. {message}", "Give each rule an id of its own.")
    return policy


def how_to_sign(name: str) -> str:
    return f"Review it, then run `claimant policy sign {name}`."
