"""Adding the places of another tool's review or tour."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from lsp_server.anchors.anchor import Anchor, Status
from lsp_server.anchors.locator import Locator
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.adding import first_pin_notice, joined_tags
from lsp_server.evidence.foreign import Annotation, read_annotations
from lsp_server.evidence.format.writing import Description
from lsp_server.evidence.item import Link, new_uid
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.results import Change
from lsp_server.evidence.selectors import Selector
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import MAX_PROSE_LENGTH, MAX_TITLE_LENGTH, Relation, State
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace import git
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.processes import TimedOut, run_process
from lsp_server.workspace.text import NotText, decode
from lsp_server.workspace.wording import counted

MAX_ANNOTATIONS = 10_000
PATTERN_SECONDS = 5.0

# Someone else's regular expression can take for ever, and only a process can be stopped.
_MATCHER = """
import json, re, sys
pattern, text = json.load(sys.stdin)
starts = (found.end() - len(found[0].lstrip()) for found in re.finditer(pattern, text, re.M))
print(json.dumps(sorted({text.count("\\n", 0, start) + 1 for start, _ in zip(starts, range(50))})))
"""


def import_annotations(
    view: CollectionView, path: Path, reporter: Reporter, *, include_ignored: bool
) -> Change:
    found = read_annotations(parse_json(read_bytes(path), path.name), path.name)
    total = sum(map(len, found.chains))
    if total > MAX_ANNOTATIONS:
        cause = f"{path.name} has over {MAX_ANNOTATIONS:,} places."
        raise ClaimantError(cause, "Split it.", code=ErrorCode.LIMIT)
    pinner, skipped = Pinner(view, include_ignored=include_ignored), []
    chains: list[list[tuple[Anchor, Description]]] = []
    for chain in found.chains:
        chains.append([])
        for annotation in chain:
            reporter.checkpoint()
            try:
                chains[-1].append(_pinned(view, pinner, annotation, found.revision))
            except ClaimantError as error:
                cause = str(error) if error.code is ErrorCode.FORBIDDEN else error.message
                skipped.append(f"{annotation.name} is skipped: {cause}")
    if not any(chains):
        cause = " ".join([f"Nothing in {path.name} could be imported.", *skipped[:5]])
        raise ClaimantError(cause, "Run this in the project that the file is about.")

    uids = []
    with view.store.changing() as transaction:
        collection = transaction.collection
        present = {
            (item.justification, item.anchor.text, item.anchor.file_path): item for item in collection.items
        }
        for pins in chains:
            links: list[Link] = []
            for anchor, about in pins:
                known = present.get((about.justification, anchor.text, anchor.file_path))
                names = (known.evidence_id, known.uid) if known else (transaction.take_id(), new_uid())
                if not known:
                    transaction.create(*names, anchor, about, links)
                    uids.append(names[1])
                links = [Link(Relation.RELATES_TO, *names)]
    repeated = total - len(skipped) - len(uids)
    parts = [f"Imported {counted(len(uids), 'item')}", f"{repeated} already there" * bool(repeated)]
    message = "; ".join(filter(None, [*parts, f"{len(skipped)} skipped" * bool(skipped)])) + "."
    return changed(
        view, message, uids, [*skipped, *pinner.warnings, *first_pin_notice(view.workspace, collection)]
    )


def _pinned(
    view: CollectionView, pinner: Pinner, annotation: Annotation, revision: str
) -> tuple[Anchor, Description]:
    about = annotation.about
    if not annotation.path:
        raise ClaimantError("It names no file.")
    if max(len(about.justification), len(about.context_note)) > MAX_PROSE_LENGTH:
        raise ClaimantError(f"Its text is over {MAX_PROSE_LENGTH:,} characters.")
    selector = Selector(view.workspace.relative(annotation.path), annotation.start_line, annotation.end_line)
    if annotation.pattern and annotation.start_line is None:
        line = _line_matching(annotation.pattern, pinner.source(selector.path).text)
        selector = Selector(selector.path, line, line)
    elif annotation.contents:
        selector = _followed(
            view, pinner, selector, annotation.contents, "the tour's export", annotation.name
        )
    elif revision:
        followed = _followed_from(view, pinner, selector, revision, annotation.name)
        selector, about = followed or selector, about if followed else replace(about, state=State.DRAFT)
    anchor = pinner.pin(_past_blank_lines(pinner, selector))
    return anchor, replace(
        about,
        justification=pinner.prose(about.justification),
        context_note=pinner.prose(about.context_note),
        title=pinner.prose(about.title)[:MAX_TITLE_LENGTH],
        tags=joined_tags(list(about.tags)),
        flow=view.flow_slug,
    )


def _line_matching(pattern: str, text: str) -> int:
    command = [sys.executable, "-I", "-S", "-c", _MATCHER]
    try:
        finished = run_process(command, feed=json.dumps([pattern, text]).encode(), seconds=PATTERN_SECONDS)
    except TimedOut:
        raise ClaimantError("Its pattern takes too long to match.") from None
    except OSError as error:
        raise ClaimantError(f"Its pattern could not be tried: {error.strerror}.") from None
    if finished.status:
        raise ClaimantError("Its pattern is not a regular expression that Python reads.")
    lines: list[int] = json.loads(finished.output)
    if len(lines) != 1:
        raise ClaimantError("Its pattern matches several lines." if lines else "Its pattern matches no line.")
    return lines[0]


def _followed_from(
    view: CollectionView, pinner: Pinner, selector: Selector, revision: str, name: str
) -> Selector | None:
    """A tour that names a commit counts its lines in that commit. None where that cannot be read."""
    if selector.start_line is None:
        return selector
    root = view.workspace.root
    try:
        blob = f"{git.resolve_commit(root, revision)}:./{selector.path}"
        old = decode(git.run_git(root, "cat-file", "blob", blob), selector.path)
    except (git.GitError, NotText):
        pinner.warnings.append(
            f"{name} is for {revision[:40]}, which is not here, so it is a draft: "
            "check its lines, then activate it."
        )
        return None
    return _followed(view, pinner, selector, old, revision[:40], name)


def _followed(
    view: CollectionView, pinner: Pinner, selector: Selector, old: str, version: str, name: str
) -> Selector:
    """Where the lines that `selector` names in the text `old` are now."""
    if selector.start_line is None or selector.end_line is None:
        return selector
    then = Locator.of_texts({selector.path: old}).capture(
        selector.path, selector.start_line, selector.end_line
    )
    now = view.code.locate(then)
    if now.place is None:
        raise ClaimantError(f"Its code at {version} is {now.status} now.")
    if now.status is Status.CHANGED:
        pinner.warnings.append(f"{name}: its code has changed since {version}.")
    return Selector(*now.place)


def _past_blank_lines(pinner: Pinner, selector: Selector) -> Selector:
    """Both tools let a note sit on the blank line above its code, or end on the one after the file's last."""
    if selector.start_line is None or selector.end_line is None:
        return selector
    source = pinner.source(selector.path)
    end_line = selector.end_line - (selector.end_line == len(source.lines) + 1 > selector.start_line)
    start, end = source.range_of(selector.start_line, end_line)
    if start == end < len(source.keys):
        end_line = source.line_numbers[start]
    return selector._replace(end_line=end_line)
