"""The `feedback.export` operation."""

import hashlib
import hmac
import secrets

from lsp_server.contracts.feedback import FeedbackEvent, Verdict
from lsp_server.service.claims.inputs import proposals_folder
from lsp_server.service.claims.known_secrets import files_with_secrets, masker_for_showing
from lsp_server.service.claims.shelf import VERDICTS, Shelf
from lsp_server.service.context import Context
from lsp_server.service.messages import Request, Result
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.locking import locked
from lsp_server.workspace.resources import user_folder


class ExportRequest(Request):
    """One event a line, oldest first. Secrets in reasons are masked.

    User ids are hashed with a key that stays on this machine, so that a list of addresses cannot undo it.
    """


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


def export(context: Context, request: ExportRequest) -> ExportResult:
    workspace, shelf = context.workspace, context.residence.kept(Shelf)
    verdicts = shelf.folder(workspace.stored(VERDICTS), Verdict, VERDICTS)
    proposals = shelf.folder(proposals_folder(workspace), Verdict, "proposals")
    key, masker = personal_key(), masker_for_showing(context)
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


def personal_key() -> bytes:
    """Stays on this machine, so that nobody else can check a guess against what it hashes."""
    file = user_folder("state") / "feedback" / "export.key"
    with locked(file.parent):
        if not file.exists():
            write_atomically(file, secrets.token_hex(32), private=True)
        return read_bytes(file)
