"""Asking the configured model about bundles."""

from collections.abc import Callable

from lsp_server.agents.asking import ask_model
from lsp_server.agents.review.bundling import MOST_BUNDLES, FileBundles
from lsp_server.agents.review.open_list import OpenBundles
from lsp_server.bundles.assembly import Composition
from lsp_server.claims.claimants.models.endpoint import Endpoint
from lsp_server.claims.claimants.models.findings import FINDINGS_INSTRUCTIONS, FINDINGS_SCHEMA, read_findings
from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import Settings
from lsp_server.history.recording import Run
from lsp_server.workspace.tokens import count_tokens
from lsp_server.workspace.wording import counted

_CORRECTION = 'That is not the JSON object that was asked for. Answer with {"findings": [...]} alone.'


class Reviewer:
    def __init__(self, settings: Settings, run: Run, reporter: Reporter) -> None:
        Endpoint.of(settings)  # With no model there is no use in assembling anything.
        if settings.evidence_mode == "ref_only":
            fix = 'Set it to "full" to let a model read code.'
            raise ClaimantError(
                "`evidence_mode` is ref_only, so no code may be sent.", fix, code=ErrorCode.FORBIDDEN
            )
        self._settings, self._run, self._reporter = settings, run, reporter
        self._title = f"Asking {settings.model}"
        self.replies: list[str] = []
        self.problems: list[str] = []

    def read_flow(self, bundle: Composition) -> None:
        reporter = self._reporter
        reporter.progress(self._title, 0, 1)
        try:
            self.read(bundle)
        except ClaimantError as error:
            self.problems.append(self._cause_of(error))
        reporter.progress(self._title, 1, 1)
        if bundle.left_out:
            reporter.say(f"The bundle leaves out {counted(len(bundle.left_out), 'item')}.")

    def read_files(self, bundles: FileBundles) -> None:
        title, reporter = self._title, self._reporter
        cause = f"A review sends at most {MOST_BUNDLES} bundles; name fewer paths."
        try:
            for bundle in bundles:
                reporter.progress(title, bundles.total - len(bundles.waiting), bundles.total)
                self.read(bundle)
        except ClaimantError as error:
            cause = self._cause_of(error)
        reporter.progress(title, bundles.total, bundles.total)
        self.problems += bundles.problems
        if unread := list(dict.fromkeys(pin.file_path for pin in bundles.waiting)):
            self.problems.append(
                f"Not reviewed in full: {counted(len(unread), 'file')}, from {unread[0]}. {cause}"
            )

    def read_open(self, bundles: OpenBundles) -> None:
        self.problems += bundles.problems
        try:
            for bundle in bundles:
                self._reporter.progress(self._title, bundles.sent, bundles.total)
                self.read(bundle, bundles.spend)
        except ClaimantError as error:
            self.problems.append(self._cause_of(error))
        self._reporter.progress(self._title, bundles.total, bundles.total)

    def _cause_of(self, error: ClaimantError) -> str:
        """What the model has said so far was paid for, and is kept. If that is nothing, the review fails."""
        if not self.replies or isinstance(error, Cancelled):
            raise error
        return str(error)

    def read(self, bundle: Composition, spend: Callable[[int], bool] | None = None) -> None:
        """`spend` is asked for the tokens of each request, where there is a total budget."""
        messages = [
            {"role": "system", "content": FINDINGS_INSTRUCTIONS},
            {"role": "user", "content": bundle.prompt},
        ]
        self._run.trace_tool({"tool": "assemble", "digest": bundle.digest, "tokens": bundle.tokens})
        for attempt in (1, 2):
            if spend and not spend(sum(count_tokens(message["content"]) for message in messages)):
                raise _unusable(
                    "was not readable, and the budget does not allow asking again", "Raise the token budget."
                )
            name = f"reply {len(self.replies) + 1}.{attempt}"
            reply = ask_model(self._settings, self._run, name, messages, FINDINGS_SCHEMA, self._reporter)
            reading = read_findings(reply.text)
            if reply.truncation:
                # What it found is kept. More bundles of this size would be cut too.
                self.replies += [reply.text] if reading and reading.findings else []
                raise ClaimantError(
                    f"{reply.truncation} The model has not read all of the code.",
                    "Use a larger context window (for Ollama, OLLAMA_CONTEXT_LENGTH), or a lower budget.",
                    code=ErrorCode.LIMIT,
                    field="budget",
                )
            if reading and (reading.findings or not reading.problems):
                self.replies.append(reply.text)
                if reply.is_cut_off:
                    self.problems.append(
                        "The model's reply was cut off; raise `model_max_tokens`, or lower the budget."
                    )
                return
            if reply.is_cut_off:
                raise _unusable(
                    "was cut off before its first finding", "Raise `model_max_tokens`, or lower the budget."
                )
            messages += [
                {"role": "assistant", "content": reply.text},
                {"role": "user", "content": _CORRECTION},
            ]
        raise _unusable("held no readable findings, twice", "Try again, or use a model that can write JSON.")


def _unusable(what: str, fix: str) -> ClaimantError:
    return ClaimantError(f"The model's reply {what}.", fix, code=ErrorCode.UNAVAILABLE)
