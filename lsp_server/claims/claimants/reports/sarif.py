"""Reading SARIF 2.1.0 as tools really write it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

from lsp_server.claims.claimants.reports import sarif_shapes as sarif
from lsp_server.claims.claimants.reports.report import (
    MAX_PATHS,
    MAX_STEPS,
    MAX_TEXT,
    Region,
    ToolFinding,
    ToolReport,
    check_count,
    clipped,
    shaped,
)
from lsp_server.claims.claimants.reports.sarif_levels import severity_of_level, stated_severity
from lsp_server.claims.claimants.rules import conventions_of
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.workspace.positions import ColumnUnit

_Item = TypeVar("_Item")

_CWE_TAG = re.compile(r"(?:external/cwe/)?cwe[-_: ]?0*(\d{1,5})\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_LINK_TO_LOCATION = re.compile(r"\[([^\[\]]*)\]\(\d+\)")
_IS_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|/")
_COLUMN_KINDS: dict[str | None, ColumnUnit] = {"unicodeCodePoints": "utf-32", "utf16CodeUnits": "utf-16"}
_NOT_FAILURES = ("open", "review", "informational")
_MAX_BASE_CHAIN = 16


def read_sarif(document: Mapping[str, Any], name: str) -> ToolReport:
    if (version := document.get("version", "2.1.0")) != "2.1.0":
        raise ClaimantError(
            f"{name} is SARIF {clipped(str(version), 20)}.", "Have the tool write SARIF 2.1.0."
        )
    runs = shaped(document, sarif.Log, name, "SARIF").runs
    if not runs:
        raise ClaimantError(
            f"{name} holds no runs, so no tool has looked at the code.", "Run the tool again."
        )
    check_count(sum(len(run.results or ()) for run in runs), name)
    report = ToolReport()
    for number, run in enumerate(runs):
        _RunReader(run, number).add_to(report, name)
    return report


class _RunReader:
    def __init__(self, run: sarif.Run, number: int) -> None:
        self._run, self._number = run, number
        words = re.findall(r"[\w.+-]+", run.tool.driver.name.lower()[:60])
        self._tool = "semgrep" if "semgrep" in words else "-".join(words) or "sarif"
        self._conventions = conventions_of(self._tool)
        self._columns = _COLUMN_KINDS.get(run.column_kind) or self._conventions.columns or "utf-16"
        self._components = [run.tool.driver, *(run.tool.extensions or ())]
        self._rules = {rule.id: rule for part in reversed(self._components) for rule in part.rules or ()}
        self._rule_cwes: dict[int, tuple[int, ...]] = {}
        self._configured_levels = dict(self._overrides())
        self._unknown_levels: set[str] = set()

    def add_to(self, report: ToolReport, name: str) -> None:
        run = self._run
        report.tools.append(self._tool)
        self._add_troubles(report, name)
        for result in run.results or ():
            if result.kind.lower() in ("pass", "notapplicable") or result.baseline_state == "absent":
                continue
            entry = self._entry(result)
            if entry.claimant.partition(":")[2] in self._conventions.not_findings:
                report.unread.append((entry.region.path if entry.region else "", entry.message))
            else:
                report.entries.append(entry)
        for level in sorted(self._unknown_levels):
            report.unread.append(("", f"SARIF has no level {level!r}, so those findings are taken as high"))
        for artifact in run.artifacts or ():
            if artifact.contents and artifact.contents.text and (path := self._path(artifact.location)):
                report.texts[path] = artifact.contents.text
        if first := _at(run.version_control_provenance, 0):
            report.revision = first.revision_id

    def _add_troubles(self, report: ToolReport, name: str) -> None:
        invocations = self._run.invocations or []
        troubles = []
        for invocation in invocations:
            notifications = (
                invocation.tool_configuration_notifications,
                invocation.tool_execution_notifications,
            )
            for notice in (notice for group in notifications for notice in group or ()):
                region = self._region(_at(notice.locations, 0))
                text = self._text(notice.message, None) or str(notice.descriptor and notice.descriptor.id)
                level = notice.level.lower()
                if level == "error" or (level == "warning" and self._tool == "semgrep"):
                    troubles.append((region.path if region else "", clipped(text, 200)))
        if self._run.results is None or not all(each.execution_successful for each in invocations):
            cause = troubles[0][1].rstrip(".") if troubles else "it gives no results and no cause"
            report.failure = f"{name} is of a run of {self._tool} that failed: {cause}."
        else:
            report.unread += troubles

    def _entry(self, result: sarif.Result) -> ToolFinding:
        rule = self._rule(result)
        rule_id = clipped(
            str(result.rule_id or (result.rule and result.rule.id) or rule.id or "finding"), 200
        )
        properties = result.properties or {}
        region = next(filter(None, map(self._region, result.locations or ())), None)
        if region is None and (target := self._path(result.analysis_target)):
            region = Region(target)
        if id(rule) not in self._rule_cwes:
            related = [relationship.target for relationship in rule.relationships or ()]
            self._rule_cwes[id(rule)] = self._cwes(rule.properties, related)
        is_ours = self._tool == "claimant"
        if is_ours and region and properties.get("scope") in ("file", "workspace"):
            # Its place was made up for code scanning, which shows no result without a line.
            region = Region(region.path) if properties["scope"] == "file" else None
        first = _at(properties["claimants"], 0) if isinstance(properties.get("claimants"), list) else None
        return ToolFinding(
            claimant=clipped(str(first), 200) if is_ours and first else f"{self._tool}:{rule_id}",
            message=self._text(result.message, rule) or self._text(rule.short_description, rule) or rule_id,
            region=region,
            columns=self._columns,
            severity=self._severity(result, rule, rule_id) if self._conventions.graded else None,
            cwes=self._cwes(properties, result.taxa or ()) or self._rule_cwes[id(rule)],
            type=clipped(str(properties.get("type") or rule_id), 200) if is_ours else None,
            basis=Basis(properties["basis"]) if properties.get("basis") in list(Basis) else None,
            paths=tuple(self._paths(result)),
            # What we suppressed ourselves is judged again.
            silenced="" if is_ours else self._silence(result),
            run=self._number,
        )

    def _rule(self, result: sarif.Result) -> sarif.Rule:
        reference = result.rule or sarif.Reference()
        component = self._run.tool.driver
        if owner := reference.tool_component:
            named = (c for c in self._components if c.name == owner.name or (c.guid and c.guid == owner.guid))
            component = _at(self._run.tool.extensions, owner.index) or next(named, component)
        rule_id = str(result.rule_id or reference.id or "")
        indexed = _at(component.rules, max(result.rule_index, reference.index))
        if indexed and rule_id.startswith(indexed.id if rule_id else ""):
            return indexed
        return self._rules.get(rule_id) or self._rules.get(rule_id.rpartition("/")[0]) or _NO_RULE

    def _text(self, message: sarif.Message | None, rule: sarif.Rule | None) -> str:
        if message is None:
            return ""
        stored = ((rule and rule.message_strings) or {}, self._run.tool.driver.global_message_strings or {})
        named = next((strings[message.id] for strings in stored if message.id in strings), message)
        text = (message.text or message.markdown or named.text or "")[: 2 * MAX_TEXT]
        if arguments := message.arguments:

            def filled(found: re.Match[str]) -> str:
                if found[1] is None:
                    return found[0][0]
                argument = _at(arguments, int(found[1]))
                return found[0] if argument is None else str(argument)[:200]

            text = _PLACEHOLDER.sub(filled, text)
        return clipped(_LINK_TO_LOCATION.sub(r"\1", text))

    def _severity(self, result: sarif.Result, rule: sarif.Rule, rule_id: str) -> Severity:
        if stated := stated_severity(result.properties) or stated_severity(rule.properties):
            return stated
        # Section 3.27.10.
        default = self._configured_levels.get(rule_id) or (
            rule.default_configuration and rule.default_configuration.level
        )
        level = result.level or ("none" if result.kind.lower() in _NOT_FAILURES else default or "warning")
        if severity := severity_of_level(level):
            return severity
        self._unknown_levels.add(clipped(level, 40))
        return Severity.HIGH

    def _overrides(self) -> Iterator[tuple[str, str]]:
        for invocation in self._run.invocations or ():
            for override in invocation.rule_configuration_overrides or ():
                if level := override.configuration.level:
                    rule = self._rule(sarif.Result(rule=override.descriptor))
                    yield str(override.descriptor.id or rule.id), level

    def _cwes(self, properties: Mapping[str, Any] | None, taxa: Sequence[sarif.Reference]) -> tuple[int, ...]:
        names: list[object] = []
        for key in ("tags", "cwe"):
            value = (properties or {}).get(key)
            names += value if isinstance(value, list) else [value]
        for taxon in taxa:
            owner = taxon.tool_component or sarif.ComponentReference()
            indexed = _at(self._run.taxonomies, owner.index)
            is_cwe = (owner.name or (indexed.name if indexed else "")).upper() == "CWE"
            names.append(f"cwe-{taxon.id}" if is_cwe and str(taxon.id).isdigit() else taxon.id)
        found = (_CWE_TAG.match(name.strip()) for name in names if isinstance(name, str))
        return tuple(dict.fromkeys(int(match[1]) for match in found if match))[:20]

    def _silence(self, result: sarif.Result) -> str:
        suppressions = result.suppressions or []
        if not suppressions or any(
            (each.status or "accepted").lower() != "accepted" for each in suppressions
        ):
            return ""
        why = suppressions[0].justification
        return f"{self._tool} was told to suppress it" + (f": {clipped(why, 200)}" if why else "")

    def _paths(self, result: sarif.Result) -> Iterator[tuple[tuple[Region, str], ...]]:
        threads = [thread for flow in result.code_flows or () for thread in flow.thread_flows]
        for thread in threads[:MAX_PATHS]:
            steps = []
            for step in thread.locations:
                location = (
                    step.location or (_at(self._run.thread_flow_locations, step.index) or step).location
                )
                if location and (region := self._region(location)):
                    steps.append((region, clipped(self._text(location.message, None), 200)))
            if len(steps) > MAX_STEPS:
                steps[MAX_STEPS - 1 :] = steps[-1:]
            if steps:
                yield tuple(steps)

    def _region(self, location: sarif.Location | None) -> Region | None:
        place = location and location.physical_location
        if not place or not (path := self._path(place.artifact_location)):
            return None
        region, around = place.region or sarif.Region(), place.context_region or sarif.Region()
        snippet = (region.snippet and region.snippet.text) or ""
        if not region.start_line:
            offsets = (region.char_offset, region.char_offset + region.char_length)
            return Region(path, offsets=offsets if region.char_offset >= 0 else None, snippet=snippet)
        excerpt = around.snippet and around.snippet.text
        return Region(
            path,
            start_line=region.start_line,
            start_col=region.start_column - 1 if region.start_column else None,
            end_line=max(region.end_line or 0, region.start_line),
            end_col=region.end_column - 1 if region.end_column else None,
            snippet=snippet,
            context=(around.start_line, excerpt) if around.start_line and excerpt else None,
        )

    def _path(self, location: sarif.ArtifactLocation | None) -> str:
        artifact = location and _at(self._run.artifacts, location.index)
        indexed = artifact and artifact.location
        # A result may repeat its artifact's URI, and leave the base to the artifact.
        if location and indexed and location.uri in (None, indexed.uri):
            location = sarif.ArtifactLocation(indexed.uri, location.uri_base_id or indexed.uri_base_id)
        if location is None or not location.uri:
            return ""
        uri = location.uri
        for _ in range(_MAX_BASE_CHAIN):
            base = (self._run.original_uri_base_ids or {}).get(location.uri_base_id or "")
            if base is None or _IS_ABSOLUTE.match(uri):
                break
            uri, location = (f"{base.uri.rstrip('/')}/{uri}" if base.uri else uri), base
        uri = uri[:4096]
        # Semgrep writes file names as they are, so a `%20` in one is no escape.
        path = (uri if self._tool == "semgrep" else unquote(uri)).replace("\\", "/")
        path = re.sub(r"^file:(?://(?:localhost)?(?=/))?", "", path, flags=re.IGNORECASE)
        return re.sub(r"^/(?=[A-Za-z]:/)", "", path)


_NO_RULE = sarif.Rule()


def _at(items: Sequence[_Item] | None, index: int) -> _Item | None:
    return items[index] if items and 0 <= index < len(items) else None
