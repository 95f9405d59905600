"""Everything that assembly starts from, apart from the claims. It round-trips through JSON for replay."""

from typing import Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings import BundleSettings
from lsp_server.redaction.reported import Reported

PinStatus = Literal["fresh", "moved", "changed", "ambiguous", "lost"]
Scope = Literal["flow", "workspace"]
"""What a bundle holds the claims on: the evidence of one flow, or all the code."""


class Task(Contract):
    title: str = ""
    request: str = ""
    flow: str | None = None
    tags: list[str] = []


class Lines(Contract):
    file_path: str
    start_line: int = Field(ge=0, le=10**9)
    end_line: int = Field(ge=0, le=10**9)

    @property
    def place(self) -> str:
        last = f"-{self.end_line}" if self.end_line > self.start_line else ""
        return f"{self.file_path}:{self.start_line}{last}"


class Pin(Lines):
    """An evidence item, where its code is now. Nothing in it is masked yet."""

    evidence_id: str
    justification: str
    title: str = ""
    evidence_type: str = "bug_investigation"
    relevance: Literal["high", "medium", "low"] = "medium"
    tags: list[str] = []
    context_note: str = ""
    language: str = ""
    status: PinStatus | None = "fresh"
    """None for a pin that cannot go in, and so was not looked for."""
    stored_text: str | None = None
    """For a pin that is lost or ambiguous. Its place is then the last one known."""
    reported: list[Reported] = []
    """What stands today where its stored text has masks."""
    relations: dict[str, list[str]] = {}
    focus: list[int] = []
    """The lines of the file that matter."""
    claim_ids: list[str] = []
    """The claims that it was pinned for."""
    has_one_subject: bool = False
    """It was gathered for one claim or sink, so it brings in no other claim that merely passes it."""
    score: float = 0
    passed_over: str | None = None
    """Why it was not asked for. It still comes along where another item depends on it."""
    barred: str | None = None
    """Why it must not enter, which keeps its dependants out too."""

    @property
    def is_found(self) -> bool:
        return self.status in ("fresh", "moved", "changed")

    @property
    def dependencies(self) -> list[str]:
        return self.relations.get("depends_on", [])


class Choice(Contract):
    """What the user asked for."""

    types: list[str] = []
    tags: list[str] = []
    exclude_tags: list[str] = []
    min_relevance: str | None = None
    max_evidence: int | None = None
    smart: bool = False
    budget: int | None = None


class AssemblyInputs(Contract):
    scope: Scope = "flow"
    project: str = ""
    task: Task
    pins: list[Pin]
    """In the order of their ranks."""
    choice: Choice = Choice()
    settings: BundleSettings = BundleSettings()
    reported: list[Reported] = []
    """The secrets that the quoted files do not give away by themselves."""
    reply_instructions: str = ""
    created_at: str
    commit: str | None = None
    modified_files: list[str] = []
    """The quoted files whose text is not that of `commit`."""
