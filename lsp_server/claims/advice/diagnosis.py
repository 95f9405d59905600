"""Everything that is wrong with a policy, each at its place in the text."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from lsp_server.claims.advice.files import parse_object, shipped_policy
from lsp_server.claims.advice.guards import Case, violations
from lsp_server.claims.advice.matcher import Match, as_list, gist
from lsp_server.claims.advice.overlap import Shape, can_both_hold, covering
from lsp_server.claims.advice.places import JsonPath, Places
from lsp_server.claims.advice.policy import MAX_POLICY_BYTES, Condition, Policy, Rule
from lsp_server.claims.advice.seal import FIELD, check_seal
from lsp_server.claims.advice.subjects import CLAIM_FIELDS, CLAIM_LIST_FIELDS, CLAIM_VALUES
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.text import line_starts, with_newlines

Level = Literal["error", "warning", "info"]

_STATED_PLACE = re.compile(r"\(line (\d+), column (\d+)\)")


class Problem(Contract):
    """The line counts from 1, and the columns count code points from 0."""

    level: Level
    code: str
    message: str
    line: int = 1
    start_col: int = 0
    end_col: int = 1


class _Finding(NamedTuple):
    level: Level
    code: str
    path: JsonPath
    message: str


def diagnose(text: str, *, for_claims: bool = True) -> list[Problem]:
    """`for_claims` says that the policy's contexts are claims, so that it is known what they hold."""
    text = with_newlines(text)
    if len(text) > MAX_POLICY_BYTES:
        message = f"The policy is over {MAX_POLICY_BYTES >> 20} MiB, and is not used. Split it."
        return [Problem(level="error", code="syntax", message=message)]
    try:
        document = parse_object(text, "The policy")
    except ClaimantError as error:
        stated = _STATED_PLACE.search(error.message)
        line, column = map(int, stated.groups()) if stated else (1, 1)
        place = {"line": line, "start_col": column - 1, "end_col": column}
        return [Problem(level="error", code="syntax", message=error.message, **place)]
    places, starts = Places(text), [*line_starts(text), len(text) + 1]
    problems = []
    for level, code, path, message in (*_of_seal(document), *_of_document(document, for_claims)):
        start, end = places.span(path)
        line = bisect_right(starts, start)
        columns = {
            "start_col": start - starts[line - 1],
            "end_col": min(end, starts[line] - 1) - starts[line - 1],
        }
        problems.append(Problem(level=level, code=code, message=message, line=line, **columns))
    return sorted(problems, key=lambda problem: (problem.line, problem.start_col))


def _of_seal(document: dict[str, Any]) -> Iterator[_Finding]:
    seal = check_seal(document)
    if seal.status == "wrong":
        message = f"This policy is not used: {seal.detail}. Review it, then run `claimant policy sign`."
        yield _Finding("error", "wrong_digest", [FIELD], message)
    elif seal.status == "unsigned":
        yield _Finding(
            "info", "unsigned", [FIELD], "This policy is unsigned. `claimant policy sign` seals it."
        )


def _of_document(document: dict[str, Any], for_claims: bool) -> Iterator[_Finding]:
    try:
        policy = Policy.model_validate(document)
    except ValidationError as error:
        yield from _of_schema(error)
        return
    shipped = shipped_policy()
    if for_claims and policy.policy_version == shipped.policy_version and policy != shipped:
        message = "This policy is not used: its policy_version is that of the shipped one. Give it its own."
        yield _Finding("error", "duplicate_id", ["policy_version"], message)
    for index, message in policy.id_clashes():
        yield _Finding("error", "duplicate_id", ["advice_table", index, "id"], message)
    yield from _Review(policy, for_claims).findings()


def _of_schema(error: ValidationError) -> Iterator[_Finding]:
    said = set()
    for problem in error.errors(include_url=False):
        path, message = problem["loc"], problem["msg"]
        if path[2:3] == ("when",) and len(path) > 4:
            # pydantic complains once for each kind of value that a condition could have been.
            path, message = path[:4], "A condition is a value, a list of values or a table"
        if path not in said:
            said.add(path)
            yield _Finding("error", "schema", path, f"{'.'.join(map(str, path))}: {message}.")


class _Review:
    """The checks on a policy that has the right form."""

    def __init__(self, policy: Policy, for_claims: bool) -> None:
        self._policy = policy
        self._rules = policy.advice_table
        self._for_claims = for_claims
        self._gists = [gist(rule.advice) for rule in self._rules]

    def findings(self) -> Iterator[_Finding]:
        yield from self._guarded(None, [], ["output", "fallback"])
        for index, rule in enumerate(self._rules):
            here: list[str | int] = ["advice_table", index]
            yield from self._guarded(rule, self._rivals(index), [*here, "advice"])
            for key, condition in rule.when.items():
                if doubt := self._doubt(key, condition):
                    level, text = doubt
                    yield _Finding(level, "never_matches", [*here, "when", key], f"{rule.id}: {text}")
            yield from self._shadowed(index, [*here, "id"])

    def _shape(self, key: str) -> Shape:
        path = self._policy.path_of(key)
        if self._for_claims:
            return "list" if path in CLAIM_LIST_FIELDS else "single"
        if self._policy.reads_list(key):
            return "list"
        # A policy that names its lists has said that the rest are not.
        is_stated = "list_fields" in self._policy.model_fields_set
        return "single" if is_stated or (self._policy.fields is None and path != key) else "unknown"

    def _rivals(self, index: int) -> list[Rule]:
        rule = self._rules[index]
        return [
            other
            for other, its_gist in zip(self._rules[:index], self._gists, strict=False)
            if (its_gist == self._gists[index] or (rule.effects and other.effects))
            and can_both_hold(rule.when, other.when, self._shape)
        ]

    def _guarded(self, rule: Rule | None, rivals: list[Rule], path: JsonPath) -> Iterator[_Finding]:
        policy = self._policy
        case = Case(
            advice=rule.advice if rule else policy.output.fallback,
            rule_id=rule.id if rule else None,
            fallbacks=[policy.output.fallback],
            match=Match(policy, rule) if rule else None,
            rivals=rivals[:3],
            strategies=[policy.strategy] if policy.strategy else [],
            shape_of=self._shape,
        )
        subject = "The fallback" if rule is None else rule.id or "A rule"
        for violation in violations(case):
            yield _Finding("error", violation.guard_id, path, f"{subject}: {violation.message} Revise it.")

    def _doubt(self, key: str, condition: Condition) -> tuple[Level, str] | None:
        """Why this condition can never hold, or probably never will."""
        path = self._policy.path_of(key)
        if condition == [] and self._shape(key) == "single":
            return "error", f"`{key}` must be one of no values, so the rule can never match."
        if not self._for_claims:
            if self._policy.fields is None or key in self._policy.fields or "." in key:
                return None
            return "warning", f"`fields` does not bind `{key}`.{_nearest(key, list(self._policy.fields))}"
        if path not in CLAIM_FIELDS:
            hint = _nearest(path, list(CLAIM_FIELDS)) or f" It has {', '.join(CLAIM_FIELDS)}."
            return "error", f"a claim has no `{path}`, so the rule can never match.{hint}"
        if isinstance(condition, dict):
            return "error", f"a claim's `{path}` is not a table, so the rule can never match."
        wrong = [text for value in as_list(condition) if (text := _wrong_value(path, value))]
        is_hopeless = len(wrong) == len(as_list(condition)) and path != "type"
        return ("error" if is_hopeless else "warning", wrong[0]) if wrong else None

    def _shadowed(self, index: int, path: JsonPath) -> Iterator[_Finding]:
        rule, earlier = self._rules[index], [other.when for other in self._rules[:index]]
        level: Level = "error"
        condition = ""
        winners = covering(rule.when, earlier, self._shape)
        if not winners and (unknown := [key for key in rule.when if self._shape(key) == "unknown"]):
            level = "warning"
            condition = f" That holds unless `{'` or `'.join(unknown)}` is a list: say so in `list_fields`."
            winners = covering(
                rule.when, earlier, lambda key: "single" if key in unknown else self._shape(key)
            )
        if winners:
            names = " or ".join(self._rules[winner].id for winner in winners)
            message = f"{rule.id} can never match, because {names} always matches first. Move it up."
            yield _Finding(level, "never_matches", path, message + condition)


def _wrong_value(path: str, value: object) -> str | None:
    if path == "cwe":
        return (
            None if value is None or type(value) is int else f"a claim's `cwe` is a number, never {value!r}."
        )
    if not isinstance(value, str):
        return f"a claim's `{path}` is text, never {value!r}."
    if path in CLAIM_VALUES and value not in CLAIM_VALUES[path]:
        return f"a claim's `{path}` is one of {', '.join(CLAIM_VALUES[path])}, never {value!r}."
    if path == "type" and ":" not in value:
        # Templates add types of their own, so only a near miss is worth a word.
        known = {
            name for rule in shipped_policy().advice_table for name in as_list(rule.when.get("type", []))
        }
        if value not in known and (hint := _nearest(value, sorted(known))):
            return f"no built-in type is {value!r}.{hint}"
    return None


def _nearest(word: str, known: list[str]) -> str:
    near = difflib.get_close_matches(word, known, n=1, cutoff=0.8)
    return f" Did you mean `{near[0]}`?" if near else ""
