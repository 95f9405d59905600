import json

from lsp_server.contracts.claims import Claim
from lsp_server.workspace.resources import shipped

CLIMATE = shipped("policy") / "examples/climate_advice.json"


def rule(name, when, advice=None, **more):
    return {"id": name, "when": when, "advice": advice or f"Do {name}.", **more}


def policy(*rules, **more):
    document = {"policy_version": "team_v1", "advice_table": rules, "output": {"fallback": "Ask the team."}}
    return json.dumps(document | more, indent=2, ensure_ascii=False)


def claim(claim_type, *, file_path="app/db.py", claimant=None, **more):
    fields = {
        "id": "c_0000000000000000",
        "type": claim_type,
        "severity": "high",
        "confidence": 0.9,
        "confidence_basis": "proven",
        "proof_obligation": {},
        "location": {"file_path": file_path, "start_line": 1, "end_line": 1},
        "message": "A fault.",
        "claimants": [claimant or f"claimant:{claim_type}"],
    }
    return Claim.model_validate(fields | more)
