"""Checking, signing and trying advice policies."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from lsp_server.claims.advice.adviser import Adviser
from lsp_server.claims.advice.consulting import advice_of, consult, violations_in
from lsp_server.claims.advice.diagnosis import Problem, diagnose
from lsp_server.claims.advice.files import POLICY_FOLDER, shipped_file, usable_policy
from lsp_server.claims.advice.guards import Violation
from lsp_server.claims.advice.matcher import matches, near_misses, ranked
from lsp_server.claims.advice.policy import MAX_POLICY_BYTES, Policy
from lsp_server.claims.advice.signing import Signed, Verified, sign_policy, verify_policy
from lsp_server.claims.advice.statistics import Stats, count_advice
from lsp_server.claims.advice.subjects import context_of
from lsp_server.contracts.base import Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.claims import Advice, Claim
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.claims import check as claims_check
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session
from lsp_server.signing.keys import choose_key
from lsp_server.signing.signers import trusted_signers
from lsp_server.workspace.files import read_text
from lsp_server.workspace.workspace import Workspace

PolicyFile = Annotated[str, Cli.POSITIONAL, Cli.PATH, Field(description="The policy, a JSON file.")]


class CheckRequest(Request):
    """The exit status is 1 if there is an error; a warning leaves it 0."""

    file: PolicyFile
    for_claims: bool | None = Field(
        default=None,
        description="Hold the conditions to the fields of a claim. That is the default under ctx/policy/.",
    )


class Checked(Result):
    ok: bool
    file: str
    problems: list[Problem]

    def exit_status(self) -> int:
        return 0 if self.ok else 1


class MatchRequest(Request):
    """Rules are tried from top to bottom, and the first whose conditions all hold wins."""

    file: PolicyFile
    context: Annotated[dict[str, Any], Cli.POSITIONAL, Cli.JSON_FILE] = Field(
        description="The facts that the conditions read."
    )
    top: Annotated[int | None, Metavar("N")] = Field(
        default=None, ge=1, description="Also list the N best matches, by severity and then closeness."
    )


class RankedMatch(Advice):
    severity: Severity
    closeness: float


class Matched(Result, Advice):
    matches: list[RankedMatch] | None = None
    violations: list[Violation] | None = None

    @model_serializer(mode="wrap")
    def _plain_unless_asked(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialise(self)
        return {
            key: value for key, value in fields.items() if value is not None or key in Advice.model_fields
        }


class SignRequest(Request):
    """Writes the digest into `policy_signature`, and with a key, an SSH signature beside the file.

    Any JSON object can be signed.
    """

    file: PolicyFile
    key: Annotated[str | None, Cli.PATH_OR_NAME, Metavar("SSH_KEY")] = Field(
        default=None, description="The key, in place of the `signing_key` setting or git's SSH signing key."
    )
    no_sign: bool = Field(default=False, description="Write the digest alone, even if there is a key.")


class VerifyRequest(Request):
    """The exit status is 1 unless the digest is right, and any signature fits."""

    file: PolicyFile
    allowed_signers: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="The signers to trust. A missing signature then fails."
    )
    revoked_keys: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="Keys that are no longer trusted."
    )


class StatsRequest(Request):
    """Counts the advice on the workspace's standing claims, or on saved results, or on any contexts."""

    with_: Annotated[list[str], Metavar("TOOL")] = Field(
        default=[], alias="with", description="Include this tool's findings."
    )
    import_: Annotated[list[str], Cli.PATH, Metavar("FILE")] = Field(
        default=[], alias="import", description="Include the findings of this SARIF or envelope file."
    )
    results: Annotated[ResultEnvelope | None, Cli.JSON_FILE] = Field(
        default=None, description="What `check --format json` printed, in place of a new run."
    )
    contexts: Annotated[list[dict[str, Any]] | None, Cli.JSON_FILE] = Field(
        default=None, description="A list of contexts, in place of claims."
    )
    policy: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="The policy to put `--contexts` to, in place of the workspace's."
    )


def check(session: Session, request: CheckRequest, reporter: Reporter) -> Checked:
    path, name = _located(session.workspace, request.file)
    text = read_text(path, MAX_POLICY_BYTES)
    for_claims = request.for_claims
    if for_claims is None:
        for_claims = path.parent.match(POLICY_FOLDER) or path.resolve() == shipped_file()
    problems = diagnose(text, for_claims=for_claims)
    return Checked(ok=all(problem.level != "error" for problem in problems), file=name, problems=problems)


def sign(session: Session, request: SignRequest, reporter: Reporter) -> Signed:
    if request.key and request.no_sign:
        raise ClaimantError("A key and `no_sign` contradict each other.", "Leave one of them out.")
    key = None if request.no_sign else choose_key(session.workspace, request.key)
    return sign_policy(
        *_located(session.workspace, request.file), key, may_prompt=session.caller is FrontEnd.CLI
    )


def verify(session: Session, request: VerifyRequest, reporter: Reporter) -> Verified:
    workspace, lists = session.workspace, (request.allowed_signers, request.revoked_keys)
    trust = trusted_signers(workspace, *(None if name is None else workspace.root / name for name in lists))
    return verify_policy(*_located(session.workspace, request.file), trust)


def match(session: Session, request: MatchRequest, reporter: Reporter) -> Matched:
    policies = [_policy(session.workspace, request.file, reporter)]
    found = list(matches(policies, request.context))
    for typed, wanted in near_misses(policies[0], request.context).items():
        reporter.say(f"The context has {typed!r}, which does not match the policy's {wanted!r}.")
    broken = violations_in(policies, request.context)
    for violation in broken:
        reporter.say(f"{violation.guard_id} (revise): {violation.message}")
    first = advice_of(policies, found[0] if found else None)
    if request.top is None:
        return Matched(**dict(first))
    best = [
        RankedMatch(**dict(advice_of(policies, each)), severity=each.rule.severity, closeness=closeness)
        for each, closeness in ranked(found, request.context)[: request.top]
    ]
    return Matched(**dict(first), matches=best, violations=broken)


def stats(session: Session, request: StatsRequest, reporter: Reporter) -> Stats:
    sources = (request.contexts is not None, request.results is not None, request.with_ or request.import_)
    if sum(map(bool, sources)) > 1:
        raise ClaimantError("There is more than one thing to count.", "Give contexts, results or tools.")
    if request.policy and request.contexts is None:
        raise ClaimantError(
            "A policy needs contexts to count.", "Pass --contexts FILE too.", field="contexts", editor_fix=""
        )
    adviser = Adviser.load(session.workspace)
    for note in () if request.policy else adviser.notes:
        reporter.say(note)
    policies = [_policy(session.workspace, request.policy, reporter)] if request.policy else adviser.policies
    if request.contexts is not None:
        return count_advice(policies, [(facts, consult(policies, facts)) for facts in request.contexts], True)
    claims, is_complete = (
        (request.results.claims, True) if request.results else _claims(session, request, reporter)
    )
    standing = [claim for claim in claims if not claim.suppressed]
    return count_advice(
        policies, [(context_of(c), c.advice or adviser.advise(c)) for c in standing], is_complete
    )


def _claims(session: Session, request: StatsRequest, reporter: Reporter) -> tuple[list[Claim], bool]:
    arguments = {"with": request.with_, "import": request.import_, "fail_on": "never"}
    checked = claims_check.check(session, claims_check.CheckRequest.parse(arguments), reporter)
    if checked.exit_status():
        reporter.say(checked.summary)
    return checked.claims, checked.exit_status() == 0


def _located(workspace: Workspace, file: str) -> tuple[Path, str]:
    """Where the file is, and what messages call it."""
    root = workspace.root
    path = root / file
    return path, path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def _policy(workspace: Workspace, file: str, reporter: Reporter) -> Policy:
    path, name = _located(workspace, file)
    policy = usable_policy(read_text(path, MAX_POLICY_BYTES), name)
    if not policy.policy_signature:
        reporter.say(f"{name} is unsigned.")
    return policy
