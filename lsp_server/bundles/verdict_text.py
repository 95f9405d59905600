"""The verdict on a bundle in words, for every front end: a summary, and a page in Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass

from lsp_server.bundles.freshness import Freshness
from lsp_server.bundles.verification import REPLACE_BUNDLE, Check, Level, Verdict
from lsp_server.workspace.wording import code_span, counted, escape_markdown, one_line

_MOST_NAMED = 3
_OUTCOMES = {"passed": "passed", "failed": "FAILED", "warning": "warning", "skipped": "not checked"}
_HEADINGS = {
    "own": "Intact, and signed with your own key",
    "trusted": "Intact, and signed by someone you trust",
    "unknown": "Signed, but by an unknown signer",
    "unsigned": "Intact, but not signed",
}
_ASSEMBLE_AGAIN = "Assemble it again to quote the code as it is now."


@dataclass(frozen=True)
class VerdictText:
    name: str
    """Of the file that was asked about."""
    verdict: Verdict
    freshness: list[Freshness] | None
    """None where the code was not compared."""
    note: str

    @property
    def stale(self) -> list[Freshness]:
        return [item for item in self.freshness or () if item.is_stale]

    @property
    def level(self) -> Level:
        return "warning" if self.stale else self.verdict.level

    @property
    def summary(self) -> str:
        if self.stale:
            named = [f"“{item.label}” ({one_line(item.place)})" for item in self.stale[:_MOST_NAMED]]
            more = len(self.stale) - len(named)
            listed = ", ".join(named) + (f" and {more:,} more" if more else "")
            sentences = [f"{self._change}: {listed}.", "The bundle itself is intact.", self._signature]
        else:
            sentences = [f"{self.name}: {self.verdict.summary}", self._no_change]
        return " ".join(filter(None, [*sentences, self.note]))

    @property
    def page(self) -> str:
        return "\n\n".join(filter(None, self._blocks())) + "\n"

    @property
    def _change(self) -> str:
        return f"The code of {counted(len(self.stale), 'pin')} has changed since {self.name} was assembled"

    @property
    def _no_change(self) -> str:
        is_compared = any(item.status != "stored" for item in self.freshness or ())
        return "The pinned code has not changed." if is_compared else ""

    @property
    def _signature(self) -> str:
        return self.verdict.checks[0].detail

    def _blocks(self) -> Iterator[str]:
        verdict = self.verdict
        if verdict.failures:
            yield "# Verification failed"
            yield f"Do not rely on {code_span(self.name)}. {REPLACE_BUNDLE}"
            yield "\n".join(f"- {escape_markdown(check.detail)}" for check in verdict.failures)
        elif self.stale:
            yield "# The code has changed"
            yield f"{escape_markdown(self._change)}. The bundle itself is intact. {_ASSEMBLE_AGAIN}"
            yield _pins(self.stale)
        else:
            yield f"# {_HEADINGS[verdict.signature]}"
            yield f"The contents of {code_span(self.name)} match their digests. {self._no_change}".strip()
        yield escape_markdown(self.note)
        if not verdict.failures:
            yield from ("## Signer", _signer(verdict))
        if others := [item for item in self.freshness or () if item.status in ("moved", "stored")]:
            yield from ("## Pins that moved or were not compared", _pins(others))
        yield from ("## Checks", "\n".join(map(_check, verdict.checks)))


def _signer(verdict: Verdict) -> str:
    if verdict.fingerprint is None:
        return (
            "There is no signature, so no signer was checked. Digests show damage, but anyone can edit a "
            "bundle and recompute them. To sign your own bundles, choose a signing key and assemble again."
        )
    key = code_span(verdict.fingerprint)
    if verdict.signature == "own":
        return f"It is signed with your own key, {key}."
    if verdict.signer:
        return f"It is signed by {code_span(verdict.signer)}, with the key {key}."
    return (
        f"The signature is good, but no signer was checked: the key {key} is not yours, nor one that you "
        "trust, and anyone can make a key. Ask the sender for their key's fingerprint by another route than "
        "the one that the bundle took. If it is the same, trust this signer."
    )


def _pins(items: list[Freshness]) -> str:
    return "\n".join(
        f"- **{escape_markdown(item.label)}** at {code_span(item.place)}. {escape_markdown(item.detail)}"
        for item in items
    )


def _check(check: Check) -> str:
    name = check.name[0].upper() + check.name[1:]
    return f"{check.number}. **{name}: {_OUTCOMES[check.status]}.** {escape_markdown(check.detail)}"
