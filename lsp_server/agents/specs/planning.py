"""From a sentence to validated specs: through the model where there is one, else by rule."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field

from lsp_server.agents.asking import ask_model
from lsp_server.agents.specs.analyze import templates_of
from lsp_server.agents.specs.parsing import DEFAULT_SCOPE, EXAMPLES, parse_spec
from lsp_server.agents.specs.repositories import Repositories
from lsp_server.agents.specs.sentences import Draft, draft_by_rule
from lsp_server.agents.specs.validation import prepare
from lsp_server.claims.claimants.models.answers import list_under
from lsp_server.claims.known_secrets import masked_prose
from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import Cancelled, ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import TemplateInfo
from lsp_server.history.recording import Recorder, Recording, Run

_MOST_SPECS = 30
_ANSWER_SCHEMA = {
    "type": "object",
    "properties": {
        "specs": {"type": "array", "items": {"type": "object"}},
        "questions": {"type": "array", "items": {"type": "string"}, "maxItems": 3},
    },
    "required": ["specs", "questions"],
    "additionalProperties": False,
}
_INSTRUCTIONS = """\
Turn the user's request about a Python project into specs. Answer {{"specs": [...], "questions": [...]}}.
If the request is unclear, or no spec can do it, give no spec and ask a question. Never guess a name.
The three kinds of spec:
{examples}
template_id is one of {templates}, or "" for all. An analyze spec may have "params" with "paths", \
"severity_min" and "mode". For what is new since a revision, add \
"parent_snapshot_id": "git:<rev>" to the scope.
The edit types, with their params: rename_symbol (new_name), add_parameter (name, default, annotation), \
remove_parameter (name), change_return_type (return_type), extract_function (name, start_line, end_line), \
inline_function."""


class Plan(Result):
    request_id: str
    planner: Literal["rules", "model"]
    specs: list[dict[str, Any]] = Field(description="Each is valid, and ready for `execute`.")
    questions: list[str] = Field(description="What must be answered before the plan is whole.")
    notes: list[str]
    replay_ref: str | None = None

    def exit_status(self) -> int:
        return 1 if self.questions else 0


def plan_specs(repositories: Repositories, text: str, reporter: Reporter, *, with_model: bool) -> Plan:
    home = repositories.home
    text = masked_prose(home.workspace, home.checker.secrets.masker_for_showing(), text)
    run = Run(repositories.history, "plan", {"text": text, "with_model": with_model}, reporter)
    planned = _Planner(repositories, run, run.request_id, reporter).plan(**run.input_spec)
    planned = planned.model_copy(update={"replay_ref": run.replay_ref})
    return planned if run.finish(planned) else planned.model_copy(update={"replay_ref": None})


def replay_plan(repositories: Repositories, recording: Recording, reporter: Reporter) -> Plan:
    return _Planner(repositories, recording, recording.log.request_id, reporter).plan(
        **recording.log.input_spec
    )


class _Planner:
    def __init__(
        self, repositories: Repositories, recorder: Recorder, request_id: str, reporter: Reporter
    ) -> None:
        self._repositories, self._reporter = repositories, reporter
        self._workspace = repositories.home.workspace
        self._recorder = recorder
        self._request_id = request_id
        rows = recorder.recorded(
            "templates", lambda: [asdict(template) for template in templates_of(repositories.home.checker)]
        )
        self._templates = [TemplateInfo(**row) for row in rows]
        self._checks = 0

    def plan(self, text: str, with_model: bool) -> Plan:
        notes = []
        if with_model:
            try:
                return self._result("model", self._by_model(text), [])
            except Cancelled:
                raise
            except ClaimantError as error:
                notes.append(f"Planned by rule instead. {error}")
        drafted = draft_by_rule(text, self._templates, self._exists)
        specs, complaints = self._validated(drafted.specs)
        questions = [*drafted.questions, *complaints]
        return self._result(
            "rules", Draft(specs, questions if specs or questions else ["What should be done?"]), notes
        )

    def _by_model(self, text: str) -> Draft:
        instructions = _INSTRUCTIONS.format(
            examples="\n".join(map(json.dumps, EXAMPLES.values())),
            templates=", ".join(template.id for template in self._templates),
        )
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        for attempt in (1, 2):
            reply = ask_model(
                self._workspace.settings,
                self._recorder,
                f"reply {attempt}",
                messages,
                _ANSWER_SCHEMA,
                self._reporter,
            )
            if reply.truncation:
                raise ClaimantError(reply.truncation, "Give the model a larger context window.")
            offered, asked = list_under("specs", reply.text), list_under("questions", reply.text)
            specs, complaints = self._validated(offered.items if offered else [])
            questions = [question for question in (asked.items if asked else []) if isinstance(question, str)]
            if reply.is_cut_off or not (offered and offered.is_whole) or not (offered.items or questions):
                complaints = [
                    'The answer is not one whole {"specs": [...], "questions": [...]} with something in it.'
                ]
            if not complaints:
                return Draft(specs, questions)
            correction = "Correct this, and answer again: " + " ".join(complaints)
            messages += [
                {"role": "assistant", "content": reply.text},
                {"role": "user", "content": correction},
            ]
        raise ClaimantError(f"The model gave no valid plan: {complaints[0]}")

    def _validated(self, offered: Sequence[Any]) -> tuple[list[dict[str, Any]], list[str]]:
        specs, complaints = [], [f"A plan has at most {_MOST_SPECS} specs."] * (len(offered) > _MOST_SPECS)
        for item in offered[:_MOST_SPECS]:
            raw = {"scope": DEFAULT_SCOPE, **item} if isinstance(item, dict) else {}
            raw |= {"dry_run": True} if raw.get("intent") == "edit" else {}
            if complaint := self._complaint_about(raw):
                complaints.append(complaint)
            else:
                spec = parse_spec(raw)
                specs.append({"intent": spec.intent} | spec.model_dump(mode="json", exclude_defaults=True))
        return specs, complaints

    def _complaint_about(self, raw: dict[str, Any]) -> str:
        def check() -> str:
            try:
                prepare(self._repositories, raw)
            except ClaimantError as error:
                return str(error)
            return ""

        self._checks += 1
        return str(self._recorder.recorded(f"validation {self._checks}", check))

    def _exists(self, place: str) -> bool:
        def look() -> bool:
            workspace = self._workspace
            try:
                return (workspace.root / workspace.relative(place)).exists()
            except (ClaimantError, OSError):
                return False

        self._checks += 1
        return bool(self._recorder.recorded(f"place {self._checks}", look))

    def _result(self, planner: Literal["rules", "model"], draft: Draft, notes: list[str]) -> Plan:
        return Plan(
            request_id=self._request_id,
            planner=planner,
            specs=draft.specs,
            questions=draft.questions,
            notes=notes,
        )
