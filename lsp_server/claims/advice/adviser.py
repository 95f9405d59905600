"""Advice for claims: the workspace's own policies, in front of the shipped one."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from lsp_server.claims.advice.consulting import consult
from lsp_server.claims.advice.files import POLICY_FOLDER, shipped_policy, usable_policy
from lsp_server.claims.advice.guards import revised
from lsp_server.claims.advice.policy import MAX_POLICY_BYTES, Policy
from lsp_server.claims.advice.seal import digest_of
from lsp_server.claims.advice.subjects import CLAIM_FIELDS
from lsp_server.contracts.claims import Advice, Claim
from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.files import read_text
from lsp_server.workspace.workspace import Workspace

MAX_POLICIES = 100

# No text holds a NUL, so this can stand for a file that was not read, and a replay says the same of it.
_UNREADABLE = "\0"


def read_policies(workspace: Workspace) -> dict[str, str]:
    """The text of each of the workspace's policies, by name, in the order in which they are tried."""
    if not os.path.lexists(workspace.store / POLICY_FOLDER):
        return {}
    try:
        files = sorted(workspace.stored(POLICY_FOLDER).glob("*.json"), key=lambda file: file.name)
    except ClaimantError as error:
        return {POLICY_FOLDER: _UNREADABLE + str(error)}
    if len(files) > MAX_POLICIES:
        return {POLICY_FOLDER: f"{_UNREADABLE}It holds more than {MAX_POLICIES} policies. Merge some."}
    texts = {}
    for name in (f"{POLICY_FOLDER}/{file.name}" for file in files if not file.name.startswith(".")):
        try:
            texts[name] = read_text(workspace.stored(name), MAX_POLICY_BYTES)
        except ClaimantError as error:
            texts[name] = _UNREADABLE + str(error)
    return texts


def is_policy_path(workspace: Workspace, path: Path) -> bool:
    folder = os.path.realpath(workspace.store / POLICY_FOLDER)
    return path.suffix == ".json" and os.path.realpath(path.parent) == folder


class Adviser:
    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._named: dict[str, Policy] = {}
        notes = []
        for name, text in texts:
            try:
                policy = self._named[name] = self._admitted(name, text)
            except ClaimantError as error:
                notes.append(f"{name} is not used. {error}")
                continue
            if not policy.policy_signature:
                notes.append(f"{name} is unsigned. To seal it, run `claimant policy sign {name}`.")
            lines = [policy.output.fallback, *(rule.advice for rule in policy.advice_table)]
            if any(revised(line) != line.strip() for line in lines):
                notes.append(
                    f"{name} has advice that was cut to one line. Run `claimant policy check` on it."
                )
        self.notes = tuple(notes)
        self.policies = [*self._named.values(), shipped_policy()]
        read = {p.path_of(key) for p in self.policies for rule in p.advice_table for key in rule.when}
        # Claims that differ only in what no rule reads share their advice.
        self._readers = {name: reader for name, reader in CLAIM_FIELDS.items() if name in read}
        self._consult = lru_cache(maxsize=4096)(self._consult_afresh)

    @staticmethod
    def of(texts: Mapping[str, str]) -> "Adviser":
        return _adviser(tuple(sorted(texts.items())))

    @staticmethod
    def load(workspace: Workspace) -> "Adviser":
        return Adviser.of(read_policies(workspace))

    def advise(self, claim: Claim, sink: str = "") -> Advice:
        """`sink` is the library name of what the claim is about, where that is known."""
        return self._consult(tuple(read(claim, sink) for read in self._readers.values()))

    def section(self, given: Iterable[Advice]) -> dict[str, Any]:
        """For a bundle: the rule behind each `evidence_ref`, and the digest of each policy cited."""
        wanted = {advice.evidence_ref for advice in given}
        entries: dict[str, Any] = {}
        cited = []
        for name, policy in zip([*self._named, None], self.policies, strict=True):
            rows: dict[str, Any] = {policy.reference(None): {"id": None, "advice": policy.output.fallback}}
            for rule in policy.advice_table:
                rows[policy.reference(rule)] = rule.model_dump(mode="json", exclude_unset=True)
            if found := {reference: row for reference, row in rows.items() if reference in wanted}:
                entries |= found
                cited.append(_citation(name, policy))
        return {"policies": cited, "entries": dict(sorted(entries.items()))}

    def _consult_afresh(self, values: tuple[Any, ...]) -> Advice:
        return consult(self.policies, dict(zip(self._readers, values, strict=True)))

    def _admitted(self, name: str, text: str) -> Policy:
        if text.startswith(_UNREADABLE):
            raise ClaimantError(text.removeprefix(_UNREADABLE))
        policy = usable_policy(text, name)
        for other_name, other in (*self._named.items(), ("the shipped policy", shipped_policy())):
            if other.policy_version == policy.policy_version:
                raise ClaimantError(f"Its policy_version is that of {other_name}.", "Give it its own.")
        return policy


@lru_cache(maxsize=8)
def _adviser(texts: tuple[tuple[str, str], ...]) -> Adviser:
    return Adviser(texts)


def _citation(name: str | None, policy: Policy) -> dict[str, Any]:
    return {
        "policy_version": policy.policy_version,
        "policy_signature": digest_of(policy.model_dump(mode="json", exclude_unset=True)),
        "signed": bool(policy.policy_signature),
        "file": name,
    }
