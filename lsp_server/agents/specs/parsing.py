"""From JSON to a spec, or to an error from which an agent can repair it."""

import difflib
import json
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.specs import SPEC_TYPES, THIS_REPOSITORY, WORKTREE, Spec

DEFAULT_SCOPE = {"repo_id": THIS_REPOSITORY, "snapshot_id": WORKTREE}
EXAMPLES: dict[str, dict[str, Any]] = {
    "analyze": {"intent": "analyze", "template_id": "sql_injection", "scope": DEFAULT_SCOPE},
    "retrieve": {"intent": "retrieve", "seed_symbols": ["shop.db.find_user"], "scope": DEFAULT_SCOPE},
    "edit": {
        "intent": "edit",
        "operations": [{"type": "rename_symbol", "target": "shop.db.find", "params": {"new_name": "fetch"}}],
        "scope": DEFAULT_SCOPE,
    },
}
_MOST_FIXES = 20


def parse_spec(raw: Mapping[str, Any]) -> Spec:
    intent = raw.get("intent")
    if not isinstance(intent, str) or intent not in SPEC_TYPES:
        raise _unknown_intent(raw)
    try:
        return SPEC_TYPES[intent].model_validate(raw)
    except ValidationError as error:
        problems = [_Problem(SPEC_TYPES[intent], details) for details in error.errors()[:_MOST_FIXES]]
        others = f", and {error.error_count() - 1} more" if error.error_count() > 1 else ""
        raise ClaimantError(
            f"{problems[0].statement}{others}.",
            more_fixes=[(problem.field, problem.suggestion) for problem in problems],
            hint_schema=_hint(problems[0].model) | {"example": EXAMPLES[intent]},
        ) from None


def _unknown_intent(raw: Mapping[str, Any]) -> ClaimantError:
    likeliest = max(SPEC_TYPES, key=lambda intent: len(raw.keys() & SPEC_TYPES[intent].model_fields.keys()))
    likeliest = _nearest(str(raw.get("intent")).lower(), list(SPEC_TYPES)) or likeliest
    return ClaimantError(
        "intent is not known." if "intent" in raw else "intent is required.",
        f'Set `intent` to one of {", ".join(SPEC_TYPES)}. This looks like "{likeliest}".',
        field="intent",
        hint_schema=_hint(SPEC_TYPES[likeliest]) | {"example": EXAMPLES[likeliest]},
    )


def _hint(model: type[BaseModel]) -> dict[str, Any]:
    fields = model.model_fields
    required = [name for name, field in fields.items() if field.is_required() or name == "intent"]
    return {"required_fields": required, "optional_fields": [name for name in fields if name not in required]}


class _Problem:
    """One of pydantic's complaints, with the model in which it arose."""

    def __init__(self, spec_type: type[BaseModel], details: ErrorDetails) -> None:
        self._spec_type = spec_type
        self._kind = details["type"]
        self._complaint = details["msg"].removeprefix("Value error, ")
        self._description = ""
        self.model = spec_type
        names: list[str] = []
        choices: list[type[BaseModel]] = []
        for part in details["loc"]:
            # pydantic names the chosen member of a union as if it were a field.
            if len(choices) > 1 and (tagged := [model for model in choices if _tag(model) == part]):
                self.model, choices = tagged[0], []
                continue
            names.append(str(part)[:80])
            if isinstance(part, str) and (field := self.model.model_fields.get(part)):
                self._description = field.description or ""
                choices = list(_models_in(field.annotation))
                self.model = choices[0] if len(choices) == 1 else self.model
        self._name = names[-1] if names else "spec"
        self.field = ".".join([*names, "type"] if self._kind.startswith("union_tag") else names)
        self._tags = [_tag(model) for model in choices]

    @property
    def statement(self) -> str:
        if self._kind in ("missing", "union_tag_not_found"):
            return f"{self.field} is required"
        return f"{self.field or 'The spec'} is not {'known' if self._kind == 'extra_forbidden' else 'valid'}"

    @property
    def suggestion(self) -> str:
        if self._kind.startswith("union_tag"):
            return f"Set `{self.field}` to one of {', '.join(self._tags)}."
        if self._kind == "extra_forbidden":
            return self._for_unknown_field()
        if self.field == "scope":
            return f'Give "scope": {json.dumps(DEFAULT_SCOPE)} for this workspace as it is now.'
        if self._kind == "missing":
            wanted = _hint(self.model)["required_fields"] if self._name == "params" else []
            parts = f" with {', '.join(wanted)}" if wanted else ""
            return f"Give `{self.field}`{parts}. {self._description}".strip()
        complaint = (
            "It is not in the right form" if self._kind == "string_pattern_mismatch" else self._complaint
        )
        return f"{self.field or 'spec'}: {complaint}. {self._description}".strip()

    def _for_unknown_field(self) -> str:
        if place := next(
            (path for path in _paths(self._spec_type) if path.split(".")[-1] == self._name), None
        ):
            return f"Move `{self.field}` to `{place}`."
        if near := _nearest(self._name, list(self.model.model_fields)):
            return f"Rename `{self.field}` to `{near}`."
        return f"Remove `{self.field}`."


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


def _tag(model: type[BaseModel]) -> str:
    return str(get_args(model.model_fields["type"].annotation)[0]) if "type" in model.model_fields else ""


def _paths(model: type[BaseModel]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield name
        if len(inner := list(_models_in(field.annotation))) == 1:
            yield from (f"{name}.{path}" for path in _paths(inner[0]))


def _nearest(word: str, known: list[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word[:80], known, n=1)), None)
