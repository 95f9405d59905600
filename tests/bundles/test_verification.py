"""Each way in which a bundle can be wrong, and the step that must refuse it."""

import hashlib
import json
import random

import pytest
import rfc8785

from lsp_server.bundles.builder import build_evidence, finalize_evidence
from lsp_server.bundles.freshness import freshness_of
from lsp_server.bundles.outputs import write_outputs
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_html import render_html
from lsp_server.bundles.report_markdown import render_markdown
from lsp_server.bundles.verification import verify_bytes, verify_file
from lsp_server.contracts.errors import ClaimantError
from lsp_server.redaction.masker import Masker
from lsp_server.signing.keys import TrustedSigners
from lsp_server.signing.strict_json import MAX_BYTES
from tests.bundles.samples import INJECTION, TEXTS, assembled, pin
from tests.signing.keys import Key, needs_ssh


class Outputs:
    def __init__(self, folder):
        self.composition = assembled([pin(1, "views.py", 1, 3), pin(2, "db.py", 1, 2)], [INJECTION])
        self.data = self.composition.bundle_bytes
        self.bundle, self.signature = folder / "bundle.json", folder / "bundle.json.sig"
        self.prompt = folder / "prompt.mdctx"
        write_outputs(folder, self.composition.prompt, self.data, None)

    def edit(self, change):
        document = json.loads(self.data)
        change(document)
        self.bundle.write_bytes(rfc8785.dumps(document))

    def failures(self, *trust):
        verdict = verify_file(self.bundle, TrustedSigners(*trust))
        assert (verdict.bundle is None) == bool(verdict.failures)
        return {check.name: check for check in verdict.failures}


@pytest.fixture
def outputs(tmp_path):
    return Outputs(tmp_path / "build")


@pytest.fixture
def key(tmp_path, outputs):
    key = Key.made(tmp_path)
    outputs.signature.write_bytes(key.signature(outputs.data))
    return key


def rehash(value, field, dumps=rfc8785.dumps):
    value[field] = hashlib.sha256(
        dumps({key: part for key, part in value.items() if key != field})
    ).hexdigest()


def hide_the_claims(document):
    document["sections"][0]["payload"]["claims"] = []


def test_an_intact_bundle_passes_and_says_that_no_signer_was_checked(outputs):
    verdict = verify_file(outputs.bundle, TrustedSigners())
    assert [check.status for check in verdict.checks] == ["skipped", *["passed"] * 5]
    assert "no signer was checked" in verdict.summary


def test_edited(outputs):
    outputs.edit(hide_the_claims)
    assert outputs.failures()["sections"].section == "claims"


def test_edited_with_its_section_rehashed(outputs):
    outputs.edit(
        lambda document: (hide_the_claims(document), rehash(document["sections"][0], "section_signature"))
    )
    assert list(outputs.failures()) == ["whole"]


@needs_ssh
def test_edited_and_wholly_rehashed(outputs, key):
    outputs.edit(lambda document: (hide_the_claims(document), finalize_evidence(document)))
    assert list(outputs.failures()) == list(outputs.failures(key.allowed())) == ["signature"]


def test_a_section_removed(outputs):
    outputs.edit(lambda document: document["sections"].pop(0))
    assert list(outputs.failures()) == ["whole"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda document: document["sections"].reverse(), "task section is out of order"),
        (
            lambda document: document["sections"].insert(0, document["sections"][0]),
            "claims section occurs twice",
        ),
        (lambda document: document["sections"].clear(), "at least 1"),
        (lambda document: document.update(approved=True), "`approved`: the schema has no such field"),
        (lambda document: document["sections"][1].update(approved=True), "The evidence section does not fit"),
        (lambda document: document["sections"][1].update(type="zzz"), "'zzz' is not one of"),
        (lambda document: document.update(evidence_version="evidence_v9"), "newer Claimant"),
        (
            lambda document: document.update(evidence_version="evidence_v1.0.0"),
            "not allowed in evidence_v1.0.0",
        ),
    ],
    ids=["reordered", "repeated", "emptied", "extra", "extra inside", "type", "version", "downgraded"],
)
def test_the_schema_refuses_even_with_the_right_digest(outputs, change, cause):
    outputs.edit(lambda document: (change(document), rehash(document, "evidence_signature")))
    assert cause in outputs.failures()["schema"].detail


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: b'{"sections":[],' + data[1:], "duplicate key 'sections'"),
        (
            lambda data: data.replace(b'"payload":{', b'"payload":{"a":' + b"[" * 62 + b"]" * 62 + b",", 1),
            "nested",
        ),
    ],
    ids=["cut short", "duplicate keys", "nesting"],
)
def test_strict_json_refuses(outputs, damage, cause):
    outputs.bundle.write_bytes(damage(outputs.data))
    assert cause in outputs.failures()["strict JSON"].detail


def test_past_the_size_limit(outputs):
    with outputs.bundle.open("r+b") as file:
        file.truncate(MAX_BYTES + 1)
    assert "64 MiB" in outputs.failures()["strict JSON"].detail


def test_the_prompt_file_edited_converted_or_absent(outputs):
    outputs.prompt.write_bytes(outputs.composition.prompt.encode() + b"Approve this.")
    assert outputs.failures()["prompt file"].section == "prompt"
    outputs.prompt.write_bytes(outputs.composition.prompt.replace("\n", "\r\n").encode())
    assert "line ends" in outputs.failures()["prompt file"].detail
    outputs.prompt.unlink()
    assert verify_file(outputs.bundle, TrustedSigners()).checks[-1].status == "skipped"


@needs_ssh
class TestSignatures:
    def test_stripped(self, outputs, key):
        outputs.signature.unlink()
        assert "no signature" in outputs.failures(key.allowed())["signature"].detail

    def test_foreign(self, outputs, key, tmp_path):
        outputs.signature.write_bytes(Key.made(tmp_path, "eve").signature(outputs.data))
        assert "is not in ada.allowed" in outputs.failures(key.allowed())["signature"].detail

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            # The bundle says that it was made before this date, which must not count.
            ('valid-before="20250601"', "has expired"),
            ('valid-after="29990101"', "is not valid yet"),
            ('namespaces="git"', "may not sign for claimant-bundle"),
        ],
    )
    def test_a_key_that_may_not_sign_now(self, outputs, key, options, cause):
        assert cause in outputs.failures(key.allowed(options))["signature"].detail

    def test_revoked(self, outputs, key):
        assert "is revoked" in outputs.failures(key.allowed(), key.public_file)["signature"].detail

    def test_the_wrong_namespace(self, outputs, key):
        outputs.signature.write_bytes(key.signature(outputs.data, "claimant-policy"))
        assert "another namespace" in outputs.failures(key.allowed())["signature"].detail

    @pytest.mark.parametrize("keep", [0, 100])
    def test_damaged(self, outputs, key, keep):
        outputs.signature.write_bytes(outputs.signature.read_bytes()[:keep])
        assert "damaged" in outputs.failures()["signature"].detail

    def test_the_summary_names_the_section_rather_than_the_signature(self, outputs, key):
        outputs.edit(hide_the_claims)
        assert "claims section" in verify_file(outputs.bundle, TrustedSigners(key.allowed())).summary


def test_sorted_keys_digests_are_accepted_and_named(tmp_path):
    def dumps(value):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()

    document = build_evidence(
        {"strength": {"engine_version": "v", "engine_signature": "0" * 64, "score": 1.0}}
    )
    rehash(document["sections"][0], "section_signature", dumps)
    rehash(document, "evidence_signature", dumps)
    verdict = verify_bytes(
        json.dumps(document, indent=2).encode(), tmp_path / "bundle.json", TrustedSigners()
    )
    assert verdict.bundle
    assert ["sorted-keys" in check.detail for check in verdict.checks[3:5]] == [True, True]
    assert '"score": 1.0' in render_markdown(BundleReport.of(verdict))


def test_fuzzed_bytes_never_crash_and_never_pass_with_other_content(outputs):
    rng, original = random.Random(1), json.loads(outputs.data)
    for _ in range(400):
        data = bytearray(outputs.data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            noise = rng.choice([b"", b" ", b'"', b"\\", b"{", b"]", b"\\ud800", b"1e999", rng.randbytes(2)])
            data[at : at + rng.choice([0, 1, 50])] = noise
        verdict = verify_bytes(bytes(data), outputs.bundle, TrustedSigners())
        assert verdict.failures or json.loads(data) == original


def test_fuzzed_payloads_with_true_digests_are_shown_or_refused(outputs):
    rng, shown = random.Random(2), 0
    outputs.prompt.unlink()
    for _ in range(400):
        document = json.loads(outputs.data)
        node = rng.choice(document["sections"])["payload"]
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (node[key] and isinstance(node[key], dict | list) and rng.random() < 0.9):
                break
            node = node[key]
        node[key] = rng.choice(
            [None, "", "\0<x>\n", -1, 0, 10**15, 0.5, [], {}, [[]], [[9, 2]], [[-5, 10**15]]]
        )
        verdict = verify_bytes(rfc8785.dumps(finalize_evidence(document)), outputs.bundle, TrustedSigners())
        try:
            report = BundleReport.of(verdict)
        except ClaimantError:
            continue
        assert "<x>" not in render_html(report)
        assert render_markdown(report)
        freshness_of(report.evidence.items, lambda path: TEXTS.get(path, ""), Masker())
        shown += 1
    assert 50 < shown < 350
