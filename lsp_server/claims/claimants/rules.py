"""Which claim type another tool's rule stands for, as `policy/tool_rules.toml` says."""

import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache

import msgspec

from lsp_server.contracts.grades import Severity
from lsp_server.contracts.submissions import Refutable
from lsp_server.workspace.positions import ColumnUnit
from lsp_server.workspace.resources import shipped


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ids: tuple[str, ...] = ()
    type: str | None = None
    cwe: int | None = None
    severity: Severity = Severity.MEDIUM
    refutable: Refutable = Refutable.AT_SINK
    expected_in_tests: bool = False


class ToolConventions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    columns: ColumnUnit | None = None
    graded: bool = True
    not_findings: tuple[str, ...] = ()


class _Type(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    cwe: tuple[int, ...]
    names: tuple[str, ...] = ()
    refutable: bool = True


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format_version: int
    advisories: tuple[str, ...]
    rules: tuple[Rule, ...]
    types: dict[str, _Type]
    former_types: dict[str, tuple[str, ...]]
    tools: dict[str, ToolConventions]


@lru_cache(maxsize=4096)
def rule_for(claimant: str, cwes: tuple[int, ...] = ()) -> Rule:
    """What a finding of `<tool>:<rule>` means. Its `type` is None where no claim type covers it."""
    for rule in _table().rules:
        if any(fnmatchcase(claimant, pattern) for pattern in rule.ids):
            return msgspec.structs.replace(rule, cwe=rule.cwe or cwe_of(rule.type) or next(iter(cwes), None))
    for cwe in cwes:
        if claim_type := type_for("", cwe):
            return Rule(type=claim_type, cwe=cwe)
    return Rule(cwe=next(iter(cwes), None))


@lru_cache(maxsize=4096)
def counterpart_of(claimant: str) -> str:
    """Bandit's name for a rule of Ruff's, or the reverse. Empty for any other."""
    rule = re.fullmatch(r"(ruff:S|bandit:B)(\d{3})", claimant)
    return ("bandit:B" if rule[1] == "ruff:S" else "ruff:S") + rule[2] if rule else ""


def type_for(name: str, cwe: int | None = None) -> str | None:
    """The claim type that a loosely written name means, or else the one that has this CWE."""
    types = _table().types.items()
    word = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    by_name = (key for key, known in types if word == key or word in known.names)
    by_cwe = (key for key, known in types if cwe in known.cwe)
    return next(by_name, None) or next(by_cwe, None)


def cwe_of(claim_type: str | None) -> int | None:
    known = _table().types.get(claim_type or "")
    return known.cwe[0] if known else None


def is_refutable(claim_type: str) -> bool:
    """Whether a proof that a value is no attacker's can settle a finding of this type."""
    known = _table().types.get(claim_type)
    return known is None or known.refutable


def former_types(claim_type: str) -> tuple[str, ...] | None:
    """None unless decisions about such findings may have been stored before this type existed."""
    return _table().former_types.get(claim_type)


def is_advisory(claimant: str) -> bool:
    """Whether `<tool>:<rule>` is a published vulnerability of a dependency, and so not about the code."""
    return claimant.partition(":")[2].upper().startswith(_table().advisories)


def conventions_of(tool: str) -> ToolConventions:
    return _table().tools.get(tool) or ToolConventions()


def is_named(patterns: Iterable[str], name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@cache
def _table() -> _Table:
    return msgspec.convert(tomllib.loads((shipped("policy") / "tool_rules.toml").read_text("utf-8")), _Table)
