"""Flows: the named tasks that evidence is collected for."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.format.document import (
    FORMAT_VERSION,
    Document,
    Encoding,
    Malformed,
    conflict_at,
    conflict_lines,
)
from lsp_server.evidence.format.values import write_list, write_text
from lsp_server.evidence.item import Problem, slug
from lsp_server.evidence.personal import Personal
from lsp_server.evidence.store import read_stored
from lsp_server.evidence.vocabulary import clean_tags
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.files import file_failure
from lsp_server.workspace.locking import locked
from lsp_server.workspace.wording import one_line
from lsp_server.workspace.workspace import Workspace

FOLDER = "ctx/flows"

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


@dataclass(frozen=True)
class Flow:
    slug: str
    title: str
    tags: tuple[str, ...] = ()
    request: str = ""
    subject: str = ""
    """What it was gathered for, such as `route GET /login`."""
    gathered: tuple[str, ...] = ()
    """The keys of the pins that were gathered. One that no item has was deleted on purpose."""

    @property
    def has_one_subject(self) -> bool:
        """Whether it was gathered for a claim or a sink."""
        return self.subject.startswith("claim ")

    @cached_property
    def topics(self) -> frozenset[str]:
        """Its tags, and the words of its title and request."""
        words = re.findall(r"[\w-]+", f"{self.title} {self.request}")
        return frozenset(word.casefold() for word in (*self.tags, *words))


class Flows:
    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.stored(FOLDER)
        self._personal = Personal(workspace)
        self.problems: list[Problem] = []
        names = sorted(path.name for path in self.folder.glob("*.md") if not path.name.startswith("."))
        self.all = [self._read(name) for name in names if name.isprintable() and name != "README.md"]

    @cached_property
    def current(self) -> Flow | None:
        """Without a choice, a lone flow is current, so that a fresh clone assembles the same task."""
        chosen = self._personal.chosen_flow()
        found = next((flow for flow in self.all if flow.slug == chosen), None)
        return found or (self.all[0] if len(self.all) == 1 and chosen != "" else None)

    def named(self, name: str) -> Flow:
        """By its slug, its title, or the start of either."""
        wanted = slug(name, "-")
        found = [flow for flow in self.all if flow.slug == name]
        found = found or [flow for flow in self.all if flow.title.casefold() == name.casefold()]
        found = found or [flow for flow in self.all if wanted and flow.slug.startswith(wanted)]
        found = found or [flow for flow in self.all if wanted and slug(flow.title, "-").startswith(wanted)]
        if len(found) == 1:
            return found[0]
        choices = ", ".join(flow.slug for flow in (found or self.all)[:20])
        raise ClaimantError(
            f"{name!r} fits {len(found)} flows." if found else f"There is no flow {name!r}.",
            f"Choose from {choices}." if choices else "Start one with `claimant flow create TITLE`.",
            code=ErrorCode.NOT_FOUND,
            editor_fix="Choose one from the list of flows." if choices else "Create a flow first.",
        )

    def create(self, title: str, tags: Sequence[str], request: str, subject: str = "") -> Flow:
        title = one_line(title)
        name = slug(title, "-")
        if not subject:
            self._refuse_taken(title)
        with locked(self.folder):
            same_name = self._read(f"{name}.md") if (self.folder / f"{name}.md").exists() else None
            if (
                not name
                or _WINDOWS_DEVICE.fullmatch(name)
                or (same_name and (subject or same_name.title != title))
            ):
                name = f"{name or 'flow'}-{hashlib.sha256((subject or title).encode()).hexdigest()[:6]}"
            if (self.folder / f"{name}.md").exists():
                raise _exists(self._read(f"{name}.md"))
            fields = [
                f"tags: {write_list(tags)}",
                *[f"subject: {write_text(subject)}"] * bool(subject),
                f"created: {timestamp()}",
                f"format_version: {FORMAT_VERSION}",
            ]
            lines = [f"# {title}", "", "<!--flow", *fields, "-->", "", request.strip()]
            write_atomically(self.folder / f"{name}.md", "\n".join(lines).rstrip() + "\n")
        return Flow(name, title, tuple(tags), request.strip(), subject)

    def record_gathered(self, flow: Flow, keys: Sequence[str]) -> None:
        if tuple(keys) != flow.gathered:
            self._edit(flow, lambda document: document.set_fields({"gathered": write_list(keys)}))

    def rename(self, flow: Flow, title: str) -> None:
        """Its slug stays, so no item changes, and a branch that adds items to it still merges."""

        def retitle(document: Document) -> None:
            if "title" in document.entries:
                document.set_fields({"title": write_text(title)})
            else:
                document.set_title(title)

        # Two subjects in one function are gathered under one title, which an undo must be able to give back.
        if not flow.subject and title.casefold() != flow.title.casefold():
            self._refuse_taken(title)
        self._edit(flow, retitle)

    def remove(self, flow: Flow) -> None:
        try:
            self.path_of(flow.slug).unlink()
        except OSError as error:
            raise file_failure("remove", self.path_of(flow.slug), error) from error

    def path_of(self, flow_slug: str) -> Path:
        return self.folder / f"{flow_slug}.md"

    def stored(self, flow: Flow) -> bytes:
        path = self.path_of(flow.slug)
        try:
            return read_stored(path, path.lstat())
        except Malformed as error:
            raise ClaimantError(f"{FOLDER}/{path.name}: {error.message}", error.fix) from error
        except OSError as error:
            raise file_failure("read", path, error) from error

    def switch(self, flow: Flow | None) -> None:
        self._personal.choose_flow(flow.slug if flow else "")

    def _refuse_taken(self, title: str) -> None:
        if twin := next((flow for flow in self.all if flow.title.casefold() == title.casefold()), None):
            raise _exists(twin)

    def _edit(self, flow: Flow, change: Callable[[Document], None]) -> None:
        if problem := next((one for one in self.problems if one.path == f"{FOLDER}/{flow.slug}.md"), None):
            raise ClaimantError(f"{problem.path}:{problem.line}: {problem.message}", problem.fix)
        with locked(self.folder):
            encoding, text = Encoding.read(self.stored(flow))
            document = Document(text, "flow")
            change(document)
            write_atomically(self.path_of(flow.slug), encoding.write(document.text))

    def _read(self, name: str) -> Flow:
        """A broken flow still has its name, and so its items."""
        path, line = self.folder / name, 1
        try:
            text = Encoding.read(read_stored(path, path.lstat()))[1]
            if conflicts := conflict_lines(text):
                raise conflict_at(conflicts[0])
            document = Document(text, "flow")
            document.check_version()
            line = document.line_of("title")
            title = document.read_text("title") or document.title or path.stem
            line = document.line_of("tags")
            tags, line = clean_tags(document.read_list("tags")), document.line_of("subject")
            subject, line = document.read_text("subject"), document.line_of("gathered")
            return Flow(
                path.stem, title, tags, document.notes, subject, tuple(document.read_list("gathered"))
            )
        except Malformed as error:
            self.problems.append(Problem(f"{FOLDER}/{name}", error.line, error.message, error.fix))
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.problems.append(
                Problem(f"{FOLDER}/{name}", line, f"It cannot be read: {cause}.", "Correct it.")
            )
        return Flow(path.stem, path.stem)


def _exists(flow: Flow) -> ClaimantError:
    return ClaimantError(
        "A flow with this title exists.",
        f"Go to it with `claimant flow switch {flow.slug}`, or choose another title.",
        code=ErrorCode.CONFLICT,
        editor_fix="Switch to it, or choose another title.",
    )
