"""`schemas/`: one JSON Schema for each format that is stored or exchanged."""

import json
from pkgutil import resolve_name

from pydantic import TypeAdapter

# Editors and users' tools refer to these file names, so they never change.
MODELS = {
    "advice_guards": "advice.guards:GuardFile",
    "advice_policy": "advice.policy:Policy",
    "analyze_spec": "contracts.specs:AnalyzeSpec",
    "baseline_entry": "contracts.baseline:BaselineEntry",
    "bundle": "bundle.document:Bundle",
    "claim": "contracts.claims:Claim",
    "edit_spec": "contracts.specs:EditSpec",
    "evidence": "contracts.claims:Evidence",
    "feedback_event": "contracts.feedback:FeedbackEvent",
    "request_audit_log": "contracts.audit:RequestAuditLog",
    "result_envelope": "contracts.envelope:ResultEnvelope",
    "retrieve_spec": "contracts.specs:RetrieveSpec",
    "settings": "contracts.settings:Settings",
    "structured_error": "contracts.envelope:StructuredError",
    "verdict": "contracts.feedback:Verdict",
}


def schemas() -> dict[str, str]:
    return {f"{name}.schema.json": _schema_of(model) for name, model in MODELS.items()}


def _schema_of(model: str) -> str:
    schema = TypeAdapter(resolve_name(f"lsp_server.{model}")).json_schema()
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
