from lsp_server.contracts.claims import Evidence, EvidenceKind, Location, Provenance
from lsp_server.contracts.envelope import Conclusion, ResultEnvelope
from lsp_server.contracts.settings import Settings
from lsp_server.contracts.spans import Span
from lsp_server.redaction.envelopes import mask_envelope
from tests.bundles.samples import claim
from tests.redaction.samples import KEY_BODY, PRIVATE_KEY

FILES = {
    "app.py": 'sign(data, "swordfish")\npassword = "hunter22"\n',
    "key.txt": PRIVATE_KEY,
    ".env": "A=b\n",
}


def evidence(path, line, content):
    return Evidence(
        id="e_1",
        kind=EvidenceKind.CODE_SNIPPET,
        location=Location(file_path=path, start_line=line, end_line=line),
        content=content,
        provenance=Provenance(engine="claimant"),
        claim_ids=[],
    )


def masked(*evidences, claims=(), **options):
    conclusion = Conclusion(reasoning_summary="It logs in with hunter22.", coverage=1)
    envelope = ResultEnvelope(
        request_id="req_1", summary="", claims=list(claims), evidences=list(evidences), conclusion=conclusion
    )
    return mask_envelope(envelope, Settings(), FILES.get, **options)


def test_content_is_judged_within_its_file_and_prose_follows():
    result = masked(
        evidence("key.txt", 3, KEY_BODY[1][5:20]),
        evidence("app.py", 2, '"hunter22"'),
        evidence(".env", 1, "A=b"),
    )
    assert [entry.content for entry in result.evidences] == ["********", '"********"', ""]
    assert result.conclusion.reasoning_summary == "It logs in with ********."
    assert result.metrics["masked"] == 3


def test_a_claim_of_a_hardcoded_secret_does_not_publish_it():
    found = claim(
        Span("app.py", 1, 11, 1, 22), type="hardcoded_secret", message='"swordfish" signs data'
    ).claim
    result = masked(evidence("app.py", 1, 'sign(data, "swordfish")'), claims=[found])
    assert "swordfish" not in result.model_dump_json()
    assert result.claims[0].id == found.id


def test_ref_only_digests_say_nothing_about_a_secret():
    first = masked(evidence("gone.py", 1, 'password = "aaaa"'), evidence_mode="ref_only").evidences[0].content
    second = (
        masked(evidence("gone.py", 1, 'password = "bbbb"'), evidence_mode="ref_only").evidences[0].content
    )
    assert first.startswith("sha256:")
    assert first == second
