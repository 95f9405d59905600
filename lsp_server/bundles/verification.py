"""Verifying a bundle.

1. The signature is for these bytes, its key is not revoked, and its signer is known or allowed.
2. The bytes are strict JSON.
3. The JSON fits the closed schema.
4. Each section has the digest that it states.
5. So has the whole.
6. The prompt file beside the bundle is the bundle's prompt.

Not checked: that the code or the claims are true, or that `created_at` is the real time.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from lsp_server.bundles.document import Bundle
from lsp_server.bundles.outputs import PROMPT_FILE
from lsp_server.bundles.section_types import known_versions, section_types, version_for
from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.digests import digest_form
from lsp_server.signing.keys import TrustedSigners
from lsp_server.signing.sealed_files import read_signature
from lsp_server.signing.signers import identify_signer
from lsp_server.signing.ssh import BUNDLE_NAMESPACE, SignatureStatus, StepStatus
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.files import Refused, read_bytes
from lsp_server.workspace.wording import counted

Level = Literal["ok", "warning", "error"]

REPLACE_BUNDLE = "Get an intact copy, or assemble the bundle again."

_STEPS = ("signature", "strict JSON", "schema", "sections", "whole", "prompt file")
_OTHER_FORM = " The digest is of sorted-keys JSON, not of RFC 8785; that form is accepted."


class Check(Contract):
    number: int
    name: str
    status: StepStatus
    detail: str
    section: str | None = None
    """The first section that is at fault."""


@dataclass(frozen=True)
class GivenPrompt:
    """Checked in place of the prompt file beside the bundle."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    bundle: Bundle | None = None
    """Given only when no check failed, so that nobody reads an unchecked copy."""
    signer: str | None = None
    """Their name among the trusted or the allowed signers."""
    fingerprint: str | None = None
    public_key: str | None = None
    """The type and the key, without a comment. Given if the signature fits the bytes."""
    signature: SignatureStatus = "failed"

    @property
    def level(self) -> Level:
        return "error" if self.failures else "warning" if self.signature == "unknown" else "ok"

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "failed"]

    @property
    def summary(self) -> str:
        if self.failures:
            # A fault in the content also breaks the signature, and says more about what happened.
            first = min(self.failures, key=lambda check: (check.number == 1, check.number))
            return f"Verification failed. {first.detail}"
        if self.signature == "unknown":
            return f"{self.checks[0].detail} The bundle is intact."
        return f"The bundle is intact. {self.checks[0].detail}"

    def verified(self) -> Bundle:
        if self.bundle is None:
            raise ClaimantError(self.summary, REPLACE_BUNDLE)
        return self.bundle


@dataclass(frozen=True)
class _Outcome:
    status: StepStatus
    detail: str
    section: str | None = None


def verify_file(path: Path, trust: TrustedSigners, prompt: GivenPrompt | None = None) -> Verdict:
    try:
        data = read_bytes(path)
    except Refused as refusal:
        unread = _Outcome("skipped", "The file was not read.")
        return Verdict(_numbered([unread, _Outcome("failed", refusal.message)]))
    return verify_bytes(data, path, trust, prompt)


def verify_bytes(
    data: bytes, path: Path, trust: TrustedSigners, prompt: GivenPrompt | None = None
) -> Verdict:
    """`path` says where to look for the signature and the prompt file."""
    # 1. A failure here does not end the checklist, because the later steps can name what was changed.
    signed = identify_signer(data, read_signature(path), BUNDLE_NAMESPACE, trust)
    outcomes = [_Outcome(signed.step_status, signed.detail)]
    bundle = _check_content(data, path, prompt, outcomes.append)
    is_sound = all(outcome.status != "failed" for outcome in outcomes)
    signer = signed.signer, signed.fingerprint, signed.public_key, signed.status
    return Verdict(_numbered(outcomes), bundle if is_sound else None, *signer)


def _check_content(
    data: bytes, path: Path, prompt: GivenPrompt | None, record: Callable[[_Outcome], None]
) -> Bundle | None:
    # 2.
    try:
        document = parse_json(data, path.name)
    except Refused as refusal:
        record(_Outcome("failed", refusal.message))
        return None
    record(_Outcome("passed", "No duplicate keys, and within the limits."))
    # 3.
    try:
        bundle = Bundle.model_validate(document)
    except ValidationError as error:
        record(_schema_fault(document, error))
        return None
    if fault := _order_fault(bundle):
        record(fault)
        return None
    record(_Outcome("passed", f"{bundle.evidence_version}, with no unknown fields."))
    # 4, 5 and 6.
    record(_check_sections(document["sections"]))
    record(_check_whole(document))
    record(_check_prompt_file(bundle, path.with_name(PROMPT_FILE), prompt))
    return bundle


def _numbered(outcomes: list[_Outcome]) -> list[Check]:
    unreached = [_Outcome("skipped", "An earlier step failed.")] * (len(_STEPS) - len(outcomes))
    return [
        Check(number=number, name=name, status=found.status, detail=found.detail, section=found.section)
        for number, (name, found) in enumerate(zip(_STEPS, outcomes + unreached, strict=True), 1)
    ]


def _schema_fault(document: Any, error: ValidationError) -> _Outcome:
    if not isinstance(document, dict):
        return _Outcome("failed", "This is not a bundle: it is not a JSON object.")
    field, problem = field_problems(error)[0]
    problem = "the schema has no such field" if problem.startswith("Extra") else problem
    name = None
    match error.errors()[0]["loc"]:
        case ("sections", int(index), *_) if isinstance(section := document["sections"][index], dict):
            name = next((known for known in section_types() if known == section.get("type")), None)
    where = f"The {name} section" if name else "The bundle"
    return _Outcome("failed", f"{where} does not fit the schema at `{field[:120]}`: {problem}.", name)


def _order_fault(bundle: Bundle) -> _Outcome | None:
    version, types = bundle.evidence_version, [section.type for section in bundle.sections]
    if version not in known_versions():
        return _Outcome("failed", f"The version {version[:60]!r} is unknown; a newer Claimant may read it.")
    for before, name in zip(["", *types], types, strict=False):
        if name <= before:
            fault = "occurs twice" if types.count(name) > 1 else "is out of order"
            return _Outcome("failed", f"The {name} section {fault}.", name)
        if known_versions().index(version_for([name])) > known_versions().index(version):
            return _Outcome("failed", f"The {name} section is not allowed in {version}.", name)
    return None


def _form_of(value: dict[str, Any], digest_field: str) -> str | None:
    return digest_form({key: part for key, part in value.items() if key != digest_field}, value[digest_field])


def _check_sections(sections: list[dict[str, Any]]) -> _Outcome:
    forms = {section["type"]: _form_of(section, "section_signature") for section in sections}
    if changed := [name for name, form in forms.items() if form is None]:
        detail = " ".join(f"The {name} section does not match its digest." for name in changed)
        return _Outcome("failed", detail, changed[0])
    detail = f"{counted(len(forms), 'digest matches', 'digests match')}: {', '.join(forms)}."
    return _Outcome("passed", detail + _OTHER_FORM * ("sorted_keys" in forms.values()))


def _check_whole(document: dict[str, Any]) -> _Outcome:
    form = _form_of(document, "evidence_signature")
    if form is None:
        return _Outcome(
            "failed", "The whole does not match its digest: a section was changed, added or removed."
        )
    return _Outcome("passed", f"{document['evidence_signature']}." + _OTHER_FORM * (form == "sorted_keys"))


def _check_prompt_file(bundle: Bundle, file: Path, given: GivenPrompt | None) -> _Outcome:
    payload = bundle.payload("prompt")
    if payload is not None and not isinstance(payload.get("text"), str):
        return _Outcome("failed", "The prompt section has no text.", "prompt")
    if not given and not os.path.lexists(file):
        return _Outcome("skipped", f"There is no {file.name} beside the bundle.")
    name = given.name if given else file.name
    if payload is None:
        status: StepStatus = "failed" if given else "skipped"
        return _Outcome(status, f"The bundle has no prompt, so it says nothing about {name}.")
    expected = payload["text"].encode()
    try:
        found = given.data if given else read_bytes(file)
    except ClaimantError as error:
        return _Outcome("failed", error.message, "prompt")
    if found == expected:
        return _Outcome("passed", f"{name} is the bundle's prompt.")
    if found.replace(b"\r\n", b"\n") == expected:
        detail = f"The line ends of {name} were converted; keep the .gitattributes beside it."
        return _Outcome("failed", detail, "prompt")
    return _Outcome("failed", f"{name} is not the text of the prompt section.", "prompt")
