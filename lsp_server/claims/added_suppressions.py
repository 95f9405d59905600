"""The ways in which a change has made claims quieter, for its reviewer to see."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lsp_server.claims.arbitration.ignores import ignores_in
from lsp_server.claims.arbitration.statements import outline_of
from lsp_server.claims.inputs import TEMPLATES
from lsp_server.claims.known_secrets import KnownSecrets, files_with_secrets
from lsp_server.claims.repo_suppressions import SUPPRESSING_SETTINGS
from lsp_server.claims.store import BASELINE, VERDICTS, ClaimStore, parse_baseline, parsed
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.feedback import FeedbackType, Verdict
from lsp_server.workspace.files import parse_toml
from lsp_server.workspace.settings import SETTINGS_FILE
from lsp_server.workspace.snapshot import SourceFile, kind_of
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace

_TOOL_COMMENT = re.compile(r"\b(?:nosec|nosemgrep|noqa(?!\s*:)|noqa\s*:.*\bS\d+)\b.*", re.IGNORECASE)
_SUPPRESSING_ROWS = (
    "sanitizer",
    "condition",
    "model",
    "alias",
    "entry",
    "program",
    "records",
    "closed_types",
)


class Suppression(NamedTuple):
    kind: str
    file_path: str
    line: int | None
    text: str


def added_suppressions(
    store: ClaimStore,
    secrets: KnownSecrets,
    code: Mapping[str, tuple[SourceFile | None, SourceFile]],
    stored_then: Mapping[str, str],
) -> list[Suppression]:
    """`code` has each file as it was and is. `stored_then` has the base's settings and `ctx/`."""
    workspace = store.workspace
    added = [each for path, pair in sorted(code.items()) for each in _comments(path, *pair)]
    added += _settings(workspace, stored_then)
    if workspace.store == workspace.root:
        added += _verdicts(store.verdicts().items, stored_then)
        added += _baseline(store, stored_then)
        added += _rows(workspace, stored_then)
    masker = secrets.masker_for_showing()
    masker.learn_about("\n".join(each.text for each in added), files_with_secrets(workspace))
    return [each._replace(text=masker.prose(each.text)) for each in added]


def _comments(path: str, then: SourceFile | None, now: SourceFile) -> Iterator[Suppression]:
    if then == now:
        return
    # By the whole line, so that moving a comment to other code shows.
    old = Counter(key for key, _ in _silencing_lines(path, then)) if then else Counter()
    for key, suppression in _silencing_lines(path, now):
        old[key] -= 1
        if old[key] < 0:
            yield suppression


def _silencing_lines(path: str, source: SourceFile) -> Iterator[tuple[str, Suppression]]:
    ignores = ignores_in(path, source)
    if not ignores and not _TOOL_COMMENT.search(source.text):
        return
    comments = outline_of(source).comments if kind_of(path) == "python" else dict(enumerate(source.lines, 1))
    for line, comment in comments.items():
        key = source.lines[line - 1].strip()
        if ignore := ignores.get(line):
            key += "".join(source.lines[line : line + 1]).strip() * ignore.stands_alone
            yield (
                key,
                Suppression(
                    "comment", path, line, f"ignore[{', '.join(ignore.names)}] {ignore.reason}".strip()
                ),
            )
        elif found := _TOOL_COMMENT.search(comment):
            yield key, Suppression("tool comment", path, line, found[0][:200])


def _verdicts(now: Mapping[str, Verdict], stored_then: Mapping[str, str]) -> Iterator[Suppression]:
    old = []
    for path, text in stored_then.items():
        if path.startswith(f"{VERDICTS}/"):
            with contextlib.suppress(ClaimantError):
                old.append(parsed(text.encode(), Verdict, path))
    for name, verdict in now.items():
        event = verdict.event
        quietens = event.feedback_type is FeedbackType.REJECT or verdict.severity is not None
        if verdict.subject and quietens and verdict not in old:
            what = f"{event.feedback_type.past_tense} {verdict.subject.type} in {verdict.subject.file_path}"
            yield Suppression("verdict", f"{VERDICTS}/{name}", None, f"{what}: {event.reason}")


def _baseline(store: ClaimStore, stored_then: Mapping[str, str]) -> Iterator[Suppression]:
    old = {
        entry.model_dump_json()
        for entry in parse_baseline(stored_then.get(BASELINE, "").encode()).items.values()
    }
    added = [entry for entry in store.baseline().items.values() if entry.model_dump_json() not in old]
    for (path, claim_type), count in sorted(
        Counter((e.subject.file_path, e.subject.type) for e in added).items()
    ):
        yield Suppression("baseline", BASELINE, None, f"{counted(count, f'{claim_type} claim')} in {path}")


def _settings(workspace: Workspace, stored_then: Mapping[str, str]) -> Iterator[Suppression]:
    def table(texts: Mapping[str, str]) -> tuple[str, Any]:
        if SETTINGS_FILE in texts:
            return SETTINGS_FILE, _toml(texts[SETTINGS_FILE])
        tools = _toml(texts.get("pyproject.toml", "")).get("tool")
        ours = tools.get("claimant") if isinstance(tools, dict) else None
        return "pyproject.toml", ours if isinstance(ours, dict) else {}

    names = [name for name in (SETTINGS_FILE, "pyproject.toml") if (workspace.root / name).is_file()]
    (_, then), (file, now) = table(stored_then), table({name: _text(workspace, name) for name in names})
    for key in SUPPRESSING_SETTINGS:
        for value in _gained(then.get(key), now.get(key)):
            yield Suppression("setting", file, None, f"{key}: {value}")
    for value in _gained(now.get("tools"), then.get("tools")):
        yield Suppression("setting", file, None, f"tools: no longer {value}")


def _rows(workspace: Workspace, stored_then: Mapping[str, str]) -> Iterator[Suppression]:
    for file in sorted(workspace.stored(TEMPLATES).glob("*.toml")):
        path = f"{TEMPLATES}/{file.name}"
        then, now = _toml(stored_then.get(path, "")), _toml(_text(workspace, path))
        for key in _SUPPRESSING_ROWS:
            for value in _gained(then.get(key), now.get(key)):
                yield Suppression(key, path, None, value)


def _gained(then: Any, now: Any) -> list[str]:
    def members(value: Any) -> list[str]:
        if isinstance(value, dict):
            value = [{key: each} for key, each in value.items()]
        listed = value if isinstance(value, list) else [] if value is None else [value]
        return [json.dumps(each, ensure_ascii=False, sort_keys=True, default=str) for each in listed]

    return [member for member in members(now) if member not in members(then)]


def _text(workspace: Workspace, path: str) -> str:
    try:
        return workspace.read_text(path)
    except ClaimantError:
        return ""


def _toml(text: str) -> dict[str, Any]:
    try:
        return parse_toml(text, "")
    except ClaimantError:
        return {}
