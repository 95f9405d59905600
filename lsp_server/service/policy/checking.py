"""`policy check`."""

from pydantic import Field

from lsp_server.advice.diagnosis import Problem, diagnose
from lsp_server.advice.files import POLICY_FOLDER, shipped_file
from lsp_server.advice.policy import MAX_POLICY_BYTES
from lsp_server.service.context import Context
from lsp_server.service.messages import Request, Result
from lsp_server.service.policy.naming import PolicyFile, located
from lsp_server.workspace.files import read_text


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


def check(context: Context, request: CheckRequest) -> Checked:
    path, name = located(context, request.file)
    text = read_text(path, MAX_POLICY_BYTES)
    for_claims = request.for_claims
    if for_claims is None:
        for_claims = path.parent.match(POLICY_FOLDER) or path.resolve() == shipped_file()
    problems = diagnose(text, for_claims=for_claims)
    return Checked(ok=all(problem.level != "error" for problem in problems), file=name, problems=problems)
