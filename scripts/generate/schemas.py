"""`schemas/`: one JSON Schema for each format that is stored or exchanged."""

import json
from pkgutil import resolve_name

import msgspec
from pydantic import BaseModel

# Editors and users' tools refer to these file names, so they never change.
MODELS = {
    "advice_guards": "claims.advice.guards:GuardFile",
    "advice_policy": "claims.advice.policy:Policy",
    "analyze_spec": "contracts.specs:AnalyzeSpec",
    "baseline_entry": "contracts.baseline:BaselineEntry",
    "bundle": "bundles.document:Bundle",
    "claim": "contracts.claims:Claim",
    "edit_spec": "contracts.specs:EditSpec",
    "evidence": "contracts.claims:Evidence",
    "feedback_event": "contracts.feedback:FeedbackEvent",
    "person_claim": "claims.claimants.people:PersonClaim",
    "request_audit_log": "contracts.audit:RequestAuditLog",
    "result_envelope": "contracts.envelope:ResultEnvelope",
    "retrieve_spec": "contracts.specs:RetrieveSpec",
    "settings": "contracts.settings:Settings",
    "structured_error": "contracts.envelope:StructuredError",
    "template": "engine.models.rows:Template",
    "verdict": "contracts.feedback:Verdict",
}


def schemas() -> dict[str, str]:
    return {f"{name}.schema.json": _schema_of(model) for name, model in MODELS.items()}


def _schema_of(name: str) -> str:
    model = resolve_name(f"lsp_server.{name}")
    schema = model.model_json_schema() if issubclass(model, BaseModel) else msgspec.json.schema(model)
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
