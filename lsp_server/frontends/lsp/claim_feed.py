"""Keeps a workspace's claims up to date in the editor."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lsp_server.claims.external import import_files
from lsp_server.claims.inputs import Query
from lsp_server.claims.neighbourhood import is_worth_a_preview, neighbourhood
from lsp_server.claims.outline import Progress, Row
from lsp_server.claims.summary import describe_gap
from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import Cancellation, Reporter
from lsp_server.contracts.submissions import Submission
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.places import Places
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.reporting import EditorReporter
from lsp_server.workspace.scripts import may_be_script
from lsp_server.workspace.snapshot import Snapshot, kind_of

# After so many in a row, a run is finished and published, or frequent saves would hold back all diagnostics.
_MOST_DISCARDED_RUNS = 3


class ClaimFeed:
    """Three tasks, so that neither a first index nor a slow tool keeps our diagnostics waiting."""

    def __init__(self, project: OpenProject, on_judged: Callable[[], None]) -> None:
        self.view: ClaimView | None = None
        self.indexing = True
        """Until the whole workspace has been judged once, `view` is a preview of the open files."""
        self.import_files: list[Path] = []
        self.judging = project.task("claims", self._judge, self._withdraw)
        self.previewing = project.task("preview", self._preview)
        self.running_tools = project.task("tools", self._run_tools)
        self._project = project
        self._on_judged = on_judged
        self._snapshot: Snapshot | None = None
        self._outside: list[Submission] = []
        self._changed_on_disk: set[str] | None = None
        """None when anything may have."""
        self._awaiting_answer: set[Path] = set()
        self._text_changes = 0
        self._discarded_runs = 0
        self._cancellable_run: EditorReporter | None = None
        self._preview_cancellation = Cancellation()
        self._saved: str | None = None
        """The file that the next preview is about, in place of all open files."""

    @property
    def stopped(self) -> list[str]:
        """Why there are no claims, such as a broken setting."""
        return [] if self.view or self.indexing else self._project.failures("claims")

    def view_of(self, name: str) -> ClaimView | None:
        """The view, if it is about this file's text as it is now."""
        view = self.view
        return view if view and view.places.documents.get(name) is self._project.documents.get(name) else None

    def depends_on(self, name: str) -> bool:
        is_read = kind_of(name) is not None or may_be_script(name)
        return is_read or (self.view is not None and name in self.view.files)

    def has_read(self, name: str) -> bool:
        return self._snapshot is not None and name in self._snapshot.files

    def has_read_under(self, folder: str) -> bool:
        prefix = f"{folder}/"
        names = [*(self._snapshot.files if self._snapshot else ()), *(self.view.files if self.view else ())]
        return any(name.startswith(prefix) for name in names)

    def text_changed(self) -> None:
        """What is being worked out is now about old text."""
        self._text_changes += 1

    def cancel_stale_run(self) -> None:
        """The caller requests the next one, for which the engine keeps what it has finished."""
        self._preview_cancellation.cancel()
        if self._cancellable_run:
            self._cancellable_run.cancel()

    def preview_first(self, name: str) -> None:
        if self.indexing and kind_of(name) == "python":
            self._saved = name

    def reread(self, name: str | None = None) -> None:
        """Look at this file on disk in the next run, or at all of them if it may be new."""
        if name is None or not self.has_read(name):
            self._changed_on_disk = None
        elif self._changed_on_disk is not None:
            self._changed_on_disk.add(name)

    def request(self, pause: float = 0, *, answer: Path | None = None) -> None:
        """The file `answer` gets its diagnostics even if they are the same as before."""
        if answer:
            self._awaiting_answer.add(answer)
            if self.indexing:
                self.previewing.request(pause)
        self.judging.request(pause)

    async def _judge(self) -> None:
        project, changes = self._project, self._text_changes
        may_discard, view = self._discarded_runs < _MOST_DISCARDED_RUNS, None
        with (
            self._reporting("Claimant: indexing" if self.indexing else "Claimant: analysing") as reporter,
            suppress(Cancelled),
        ):
            self._cancellable_run = reporter if may_discard else None
            view = await self._judged(reporter)
        if view is None or changes != self._text_changes or not _is_about(view, project.documents):
            if not self.judging.is_requested:
                self.judging.request()
            if view is None or may_discard:
                self._discarded_runs += 1
                return
        self._discarded_runs = 0
        self._show(view)

    async def _judged(self, reporter: EditorReporter) -> ClaimView:
        project, task = self._project, self.judging
        changed, self._changed_on_disk = self._changed_on_disk, set()
        documents, outside, previous = project.documents, self._outside, self.view
        if self.indexing:
            reporter.begin()
        # An edit may come before the thread starts, and the view must be about `documents`.
        buffers = project.workspace.buffers
        snapshot = self._snapshot = await task.in_thread(
            lambda: project.workspace.snapshot(changed, buffers=buffers)
        )
        if self.indexing:
            # Both want the interpreter, and the open file comes first.
            self.previewing.request()
            await project.server.activity.until(lambda: self.previewing.idle)

        def judged() -> ClaimView:
            reporter.checkpoint()
            mode = project.workspace.settings.editor_mode
            query = Query(mode, personal=True, submissions=outside, snapshot=snapshot)
            judgement = project.session.checker.check(query, reporter)
            places = Places(project, documents, snapshot.files, previous.places if previous else None)
            return ClaimView(project, judgement, places, previous)

        return await task.in_thread(judged)

    def _show(self, view: ClaimView) -> None:
        """A file that was edited during the run keeps what it had, until the next one."""
        project, publisher, analysed = self._project, self._project.server.publisher, view.places.documents
        edited = {held.path for name, held in project.documents.items() if analysed.get(name) is not held}
        entries = {path: entry for path, entry in view.entries.items() if path not in edited}
        entries |= {path: entry for path, entry in publisher.layer(self).items() if path in edited}
        answered, self._awaiting_answer = self._awaiting_answer - edited, self._awaiting_answer & edited
        earlier, was_indexing = self.view, self.indexing
        self.view, self.indexing = view, False
        publisher.publish(self, entries, always=answered)
        project.server.activity.notify()
        if was_indexing or not view.says_the_same_as(earlier):
            self._announce()
        self._tell_what_was_left_out(view)
        project.idle_writer.postpone()
        self._on_judged()

    async def _preview(self) -> None:
        project, indexed, publisher = self._project, self._snapshot, self._project.server.publisher
        documents, changes = project.documents, self._text_changes
        opened = [name for name in documents if kind_of(name) == "python"]
        if not (self.indexing and opened and indexed and is_worth_a_preview(indexed)):
            return
        names, self._saved = [self._saved] if self._saved in opened else opened, None
        if names != opened:
            self.previewing.request()

        def judge_nearby() -> ClaimView:
            texts = {name: held.text for name, held in documents.items() if name in indexed.files}
            nearby = neighbourhood(indexed.with_texts(texts), names)
            query = Query(project.workspace.settings.editor_mode, snapshot=nearby, is_partial=True)
            judgement = project.session.checker.check(query, cancellation)
            return ClaimView(project, judgement, Places(project, documents, nearby.files), None)

        cancellation = self._preview_cancellation = Cancellation()
        with suppress(Cancelled):
            view = await self.previewing.in_thread(judge_nearby)
            if self.indexing and changes == self._text_changes:
                # A part of the code can show that there is a claim, never that there is none.
                self.view, previewed = view, {documents[name].path for name in names}
                entries = {path: entry for path, entry in view.entries.items() if path in previewed}
                others = {documents[name].path for name in opened} - previewed
                entries |= {path: entry for path, entry in publisher.layer(self).items() if path in others}
                publisher.publish(self, entries)
                project.server.activity.notify()

    async def _run_tools(self) -> None:
        project = self._project
        await project.server.activity.until(lambda: self.judging.idle)
        if self.view is None or self.indexing:
            return
        snapshot = self.view.judgement.snapshot

        def run_tools(reporter: Reporter) -> tuple[list[Submission], list[Path]]:
            found = project.session.external.submissions(snapshot, reporter, configured=True)
            return found, import_files(project.workspace)

        with self._reporting("Claimant: running other tools") as reporter:
            outside, self.import_files = await self.running_tools.in_thread(lambda: run_tools(reporter))
        if outside != self._outside:
            self._outside = outside
            self.judging.request()

    @contextmanager
    def _reporting(self, title: str) -> Iterator[EditorReporter]:
        project = self._project
        reporter = EditorReporter(
            project.client, title, on_say=lambda message: project.warn(title, [message])
        )
        try:
            yield reporter
        finally:
            reporter.end()

    def _tell_what_was_left_out(self, view: ClaimView) -> None:
        project = self._project
        project.warn("problems", [*project.workspace.loaded_settings.notes, *view.problems])
        # A file fails to parse at most keystrokes, which is no cause to interrupt.
        project.note("gaps", (f"Not analysed: {describe_gap(gap)}" for gap in view.judgement.gaps))

    def _withdraw(self) -> None:
        self.view, self.indexing, self._changed_on_disk = None, False, None
        self._project.server.publisher.publish(self, {})
        self._announce()
        self._on_judged()

    def _announce(self) -> None:
        judgement = self.view and self.view.judgement
        progress = Progress.of(Row.all_of(judgement) if judgement else [])
        status = {
            "not_analysed": sorted({gap.file_path for gap in judgement.gaps}) if judgement else [],
            "standing": progress.standing,
            "judged": progress.judged,
            "progress": progress.in_words,
            "stopped": self.stopped,
        }
        self._project.client.announce("claimsChanged", self._project.label() | status)


def _is_about(view: ClaimView, documents: Mapping[str, Document]) -> bool:
    analysed = view.places.documents
    return all(analysed.get(name) is documents.get(name) for name in view.files & {*analysed, *documents})
