"""Which files of `ctx/verdicts/` are about a claim. A verdict follows its code, so its name may not tell."""

from functools import cache
from pathlib import Path

from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.store import VERDICTS, ClaimStore, parsed
from lsp_server.claims.transaction import Changes
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.feedback import SINK_REVIEW, TargetType, Verdict
from lsp_server.workspace.files import read_bytes


def file_name(target_type: TargetType, target_id: str) -> str:
    return f"{target_id}.json" if target_type == "claim" else f"patch_{short_digest(target_id)}.json"


def existing_verdict(file: Path) -> Verdict | None:
    """A file that cannot be read raises, so that it is never written over."""
    return parsed(read_bytes(file), Verdict, str(file)) if file.exists() else None


class VerdictFiles:
    """Reads the folder once, however many verdicts it changes."""

    def __init__(self, store: ClaimStore, changes: Changes) -> None:
        self.workspace, self._changes = store.workspace, changes
        self._stored = dict(store.verdicts().items)
        self._holders = cache(_holders)

    def read(self, name: str) -> Verdict | None:
        return existing_verdict(self._file(name))

    def put(self, name: str, verdict: Verdict) -> None:
        self._changes.write(self._file(name), verdict)
        self._stored[name] = verdict

    def remove(self, name: str) -> None:
        self._stored.pop(name, None)
        self._changes.remove(self._file(name))

    def own(self, judgement: Judgement, claim: Claim) -> dict[str, Verdict]:
        """Those that a new verdict on the claim continues, whether they hold or have lapsed."""
        entrant, holders = judgement.entrant(claim.id), self._holders(judgement)
        keys = {(scheme.version, scheme.key(entrant)) for scheme in judgement.ruling.schemes}

        def is_its_own(verdict: Verdict) -> bool:
            if verdict.is_about_a_sink != (claim.claimants == [SINK_REVIEW]):
                return False
            if holder := holders.get(verdict.events[0].event_id):
                return holder == entrant.key
            subject = verdict.subject
            return subject is not None and (verdict.format_version, Key.marked(subject)) in keys

        return {name: verdict for name, verdict in self._stored.items() if is_its_own(verdict)}

    def all_about(self, judgement: Judgement, claim: Claim) -> list[str]:
        """Its own, and those of its rivals and former types, one of which would otherwise take over."""
        entrant = judgement.entrant(claim.id)
        sharers = [entrant, *entrant.rivals, *filter(None, [entrant.duplicate])]
        records = (record for each in sharers for record in (each.verdict, each.overruled, *each.inherited))
        held = {record.events[0].event_id for record in records if isinstance(record, Verdict)}
        others = [name for name, verdict in self._stored.items() if verdict.events[0].event_id in held]
        return [*self.own(judgement, claim), *others]

    def _file(self, name: str) -> Path:
        return self.workspace.stored(f"{VERDICTS}/{name}")


def _holders(judgement: Judgement) -> dict[str, Key]:
    """The subject that each verdict holds for, by the id of its first event."""
    entrants = judgement.ruling.entrants
    return {each.own_verdict.events[0].event_id: each.key for each in entrants if each.own_verdict}
