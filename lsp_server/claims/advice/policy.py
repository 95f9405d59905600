"""The format of an advice policy."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError

from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Severity

MAX_POLICY_BYTES = 1024 * 1024
MAX_RULES = 1000
FALLBACK_ID = "fallback"

_DEFAULT_FIELDS = {
    "season": "context.season",
    "strength_phase": "strength.phase",
    "balance": "strength.elements",
    "imbalance_flags": "climate.flags",
}

Scalar = str | bool | int | float | None
Condition = Scalar | list[Scalar] | dict[str, Any]


class _Open(Contract):
    """Keys that we do not know are the author's own, and the digest covers them."""

    model_config = ConfigDict(extra="allow")


class Rule(_Open):
    id: str
    when: dict[str, Condition] = Field(description="Conditions, all of which must hold.")
    advice: str = Field(min_length=1)
    rationale: str = ""
    severity: Severity = Severity.MEDIUM
    effects: dict[str, str] = Field(
        default={}, description='What following the advice does to each thing, such as {"fire": "raise"}.'
    )


class Strategy(_Open):
    """What all advice is meant to agree with."""

    effects: dict[str, str] = Field(default={}, description="What should be done to each thing.")
    avoid: list[str] = Field(default=[], description="Phrases that no advice should contain.")


class SeverityLimit(Contract):
    """Bounds on the severity of each rule whose conditions imply `when`."""

    when: dict[str, Condition]
    at_least: Severity = Severity.INFO
    at_most: Severity = Severity.CRITICAL


class PolicyOutput(_Open):
    fallback: str = Field(min_length=1, description="The advice when no rule matches.")


class Policy(_Open):
    """Rules that are tried from top to bottom. The first whose conditions all hold gives the advice."""

    policy_version: str = Field(min_length=1)
    policy_signature: str | None = Field(default=None, description="The digest that `policy sign` writes.")
    advice_table: list[Rule] = Field(max_length=MAX_RULES)
    output: PolicyOutput
    fields: dict[str, str] | None = Field(
        default=None, description="The dotted path in the context that each `when` key reads."
    )
    list_fields: list[str] = Field(default=[], description="The `when` keys that read a list.")
    strategy: Strategy | None = None
    severity_limits: list[SeverityLimit] = []

    @classmethod
    def of(cls, document: Any, name: str) -> Self:
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            problems = [(field, f"{field or 'The file'}: {text}.") for field, text in field_problems(error)]
            raise ClaimantError(f"{name} is not an advice policy.", more_fixes=problems[:5]) from error

    @property
    def bindings(self) -> Mapping[str, str]:
        return _DEFAULT_FIELDS if self.fields is None else self.fields

    def path_of(self, key: str) -> str:
        """A key that is not bound is a path itself."""
        return self.bindings.get(key, key)

    def reads_list(self, key: str) -> bool:
        return key in self.list_fields or self.path_of(key) == _DEFAULT_FIELDS["imbalance_flags"]

    def reference(self, rule: Rule | None) -> str:
        return f"{self.policy_version}/{rule.id if rule else FALLBACK_ID}"

    def id_clashes(self) -> Iterator[tuple[int, str]]:
        """The index of each rule whose reference would mean something else too, and what."""
        taken = {FALLBACK_ID: "the fallback"}
        for index, rule in enumerate(self.advice_table):
            if rule.id in taken:
                yield index, f"The id {rule.id} already names {taken[rule.id]}."
            taken.setdefault(rule.id, f"rule {index + 1}")
