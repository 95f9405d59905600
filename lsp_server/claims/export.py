"""All feedback, with reasons masked and user ids hashed."""

import hashlib
import hmac

from lsp_server.claims.known_secrets import files_with_secrets
from lsp_server.claims.store import ClaimStore
from lsp_server.contracts.base import Result
from lsp_server.contracts.feedback import FeedbackEvent
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.user import personal_key


class ExportedEvent(FeedbackEvent):
    proposal: bool
    """Whether an agent proposed it, as against a person deciding."""
    claim_type: str | None
    claimants: list[str]


class ExportResult(Result):
    events: list[ExportedEvent]
    problems: list[str]
    """The files that could not be read, whose events are missing."""

    def exit_status(self) -> int:
        return 2 if self.problems else 0


def export_feedback(store: ClaimStore, masker: Masker) -> ExportResult:
    workspace, verdicts, proposals, key = store.workspace, store.verdicts(), store.proposals(), personal_key()
    every = [verdict for stored in (verdicts, proposals) for verdict in stored.items.values()]
    masker.learn_about(
        " ".join(f"{event.reason} {event.correction}" for verdict in every for event in verdict.events),
        files_with_secrets(workspace),
    )
    events = {}
    for stored in (verdicts, proposals):
        for verdict in stored.items.values():
            for event in verdict.events:
                user = (
                    event.user_id
                    and hmac.new(key, event.user_id.lower().encode(), hashlib.sha256).hexdigest()
                )
                private = {
                    "user_id": user,
                    "reason": masker.prose(event.reason),
                    "correction": masker.value(event.correction),
                }
                events[event.event_id] = ExportedEvent(
                    **(dict(event) | private),
                    proposal=stored is proposals,
                    claim_type=verdict.subject.type if verdict.subject else None,
                    claimants=verdict.claimants,
                )
    problems = [str(problem) for problem in (*verdicts.problems, *proposals.problems)]
    return ExportResult(events=sorted(events.values(), key=lambda event: event.timestamp), problems=problems)
