import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lsp_server.bundles import flow
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from tests.conftest import Project
from tests.signing.keys import Key, needs_ssh

SPECIFICATION = Path(__file__).resolve().parents[2] / "docs/bundle-format.md"


def ids(items):
    return [int(item.evidence_id) for item in items]


def built(project):
    return {file.name: file.read_bytes() for file in (project.root / "build").glob("*")}


def test_the_loop_from_pins_to_a_verified_bundle(shop, cli):
    done = cli("flow", "assemble")
    assert done.status == 0
    assert re.search(r"E110 +\d+ +views.py:8-10 +E100 depends on it\nE100 +\d+ +db.py:3-8", done.out)
    assert "unsigned" in done.err and "claimant key choose" in done.err
    files = built(shop)
    assert set(files) == {".gitattributes", "prompt.mdctx", "bundle.json"}
    sections = {part["type"]: part["payload"] for part in json.loads(files["bundle.json"])["sections"]}
    assert list(sections) == ["advice", "claims", "evidence", "prompt", "task", "workspace"]
    [injection] = [claim for claim in sections["claims"]["claims"] if claim["type"] == "sql_injection"]
    assert [injection["paths"][0][end]["file_path"] for end in (0, -1)] == ["views.py", "db.py"]
    assert injection["advice_ref"] in sections["advice"]["entries"]
    prompt = files["prompt.mdctx"].decode()
    assert prompt == sections["prompt"]["text"]
    assert all(part in prompt for part in ("Make the query safe.", injection["id"], injection["advice"]))
    assert b"hunter22" not in files["bundle.json"]
    assert cli("verify", "build/bundle.json").status == 0


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--type", "documentation,context_definition"], [110, 120]),
        (["--type", "bug"], [110, 100]),
        (["--tags", "docs,web"], [110, 120]),
        (["--exclude-tags", "docs"], [110, 100]),
        (["--exclude-tags", "web"], [120]),
        (["--min-relevance", "med"], [110, 100]),
        (["--max-evidence", "2"], [110, 100]),
        (["--max-evidence", "1"], [110]),
        (["--smart"], [110, 100, 120]),
    ],
)
def test_filters(shop, cli, options, expected):
    result = cli("flow", "assemble", "--dry-run", "--format", "json", *options).json
    assert [int(item["evidence_id"]) for item in result["included"]] == expected
    assert {int(item["evidence_id"]) for item in result["left_out"] if item["reason"]} == {100, 110, 120} - {
        *expected
    }


def test_only_active_items_of_the_flow_go_in_unless_depended_on(shop):
    for rank in (110, 120):
        [file] = (shop.root / "ctx/evidence").glob(f"{rank}_*")
        file.rename(f"{file}.skip")
    shop.run("flow.create", title="Another task")
    shop.run("evidence.add", source="db.py::1,1", why="For the other task")
    result = shop.run("flow.assemble", flow="fix-the-search", dry_run=True)
    assert (ids(result.included), ids(result.left_out)) == ([110, 100], [120])
    assert any("E110 is not active" in note for note in result.notes)


def test_a_budget_that_cannot_hold_what_must_go_in_writes_nothing(shop, cli):
    refused = cli("flow", "assemble", "--smart", "--budget", "100")
    assert (refused.status, built(shop)) == (2, {})
    assert "drop E100" in refused.err
    preview = cli("flow", "assemble", "--budget", "100", "--dry-run", "--format", "json")
    assert (preview.status, len(preview.json["included"])) == (2, 2)
    shop.write({"claimant.toml": f"token_budget = {preview.json['tokens']}"})
    fitted = shop.run("flow.assemble")
    assert (fitted.tokens, ids(fitted.left_out)) == (fitted.budget, [120])


def test_previews_standard_output_and_the_clipboard_write_nothing(shop, cli):
    prompt = shop.run("flow.assemble", dry_run=True).prompt
    assert cli("flow", "assemble", "--to", "stdout").out == prompt
    assert shop.client.through(FrontEnd.LSP).run("flow.assemble", {"to": "clipboard"}).prompt == prompt
    assert (
        ElementTree.fromstring(cli("flow", "assemble", "--to", "stdout", "--prompt-format", "xml").out).tag
        == "context"
    )
    assert built(shop) == {}


def test_code_is_quoted_as_it_is_now(shop):
    source = (shop.root / "db.py").read_text()
    shop.workspace.buffers = {"db.py": "# Unsaved\n" + source.replace("shop.db", "store.db")}
    (shop.root / "NOTES.md").unlink()
    result = shop.run("flow.assemble", dry_run=True)
    assert [item.status for item in result.included] == ["fresh", "changed", "lost"]
    assert re.search(r"8 \| .*store\.db.*stored text.*Searching is done", result.prompt, re.DOTALL)


def test_a_file_that_changes_during_assembly_is_never_misquoted(shop, monkeypatch):
    collect = flow.collect

    def collect_after_a_save(*arguments):
        shop.write({"NOTES.md": "One more line.\n" + (shop.root / "NOTES.md").read_text()})
        return collect(*arguments)

    monkeypatch.setattr(flow, "collect", collect_after_a_save)
    with pytest.raises(ClaimantError, match=r"NOTES\.md changed during assembly"):
        shop.run("flow.assemble")


def test_personal_data_forbidden_paths_and_ref_only(shop):
    assert "ada@example.com" in shop.run("flow.assemble", dry_run=True).prompt
    assert "ada@example.com" not in shop.run("flow.assemble", dry_run=True, mask_personal_data=True).prompt
    shop.write({"claimant.toml": 'forbidden_paths = ["*.md"]\nevidence_mode = "ref_only"'})
    assert ids(shop.run("flow.assemble").left_out) == [120]
    assert not re.search(rb"Searching is|SELECT|request\.args", built(shop)["bundle.json"])


def test_a_rejected_claim_stays_out_and_other_claimants_come_on_request(shop):
    def claims(**options):
        shop.run("flow.assemble", **options)
        return json.loads(built(shop)["bundle.json"])["sections"][-5]["payload"]["claims"]

    [injection] = [claim["id"] for claim in claims() if claim["type"] == "sql_injection"]
    shop.run("feedback.reject", id=injection, why="The proxy allows only letters.")
    assert injection not in [claim["id"] for claim in claims()]
    place = {"physicalLocation": {"artifactLocation": {"uri": "NOTES.md"}, "region": {"startLine": 1}}}
    results = [{"ruleId": "vague", "message": {"text": "Too vague"}, "locations": [place]}]
    report = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "prose"}}, "results": results}]}
    shop.write({"prose.sarif": json.dumps(report)})
    assert "Too vague" not in str(claims())
    assert "Too vague" in str(claims(**{"import": ["prose.sarif"]}))
    with pytest.raises(ClaimantError, match=r"missing\.sarif"):
        claims(**{"import": ["missing.sarif"]})


def test_any_clone_gives_the_same_bytes_and_keeps_them(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    shop.write({"broken.py": "def (", "views.py": (shop.root / "views.py").read_text() + "# operationId\n"})
    commit = shop.commit()
    shop.run("flow.assemble", smart=True)
    shop.git("clone", "-c", "core.autocrlf=true", ".", str(tmp_path / "crlf clone"))
    clone = Project((tmp_path / "crlf clone").resolve())
    assert b"\r\n" in (clone.root / "db.py").read_bytes()
    for _ in range(2):
        clone.run("flow.assemble", smart=True)
        assert built(clone) == built(shop)
        clone.run("report", output="report.html")
    assert clone.git("status", "--porcelain", "--untracked-files=no") == ""
    assert commit.encode() in built(shop)["bundle.json"]
    assert not re.search(f"req_|_ms|{re.escape(tmp_path.name)}", built(shop)["bundle.json"].decode())

    shop.commit()
    shop.git("clone", "-c", "core.autocrlf=true", ".", str(tmp_path / "second clone"))
    assert Project((tmp_path / "second clone").resolve()).run("verify", fresh=True).ok


def test_uncommitted_changes_are_named_beside_the_commit(shop):
    shop.commit()
    shop.write({"db.py": (shop.root / "db.py").read_text() + "# More\n"})
    shop.run("flow.assemble")
    assert "with uncommitted changes in `db.py`." in shop.run("report").text


def test_an_assembly_replays_after_everything_has_changed(shop):
    result = shop.run("flow.assemble", smart=True)
    shop.run("evidence.delete", id="120")
    shop.write({"db.py": "pass\n", "NOTES.md": "Other\n"})
    replayed = shop.run("replay", request_id=result.request_id)
    assert replayed.identical
    assert (
        shop.session.history.recording(result.request_id, FrontEnd.CLI).log.outputs["digest"] == result.digest
    )


def test_assemblies_at_once_leave_one_whole_set(shop):
    with ThreadPoolExecutor(4) as pool:
        digests = list(
            pool.map(lambda tag: shop.run("flow.assemble", tags=[tag]).digest, ["sql", "web", "docs"] * 2)
        )
    assert shop.run("verify").digest in digests


def test_an_empty_collection_says_what_to_do(project, cli):
    done = cli("flow", "assemble")
    assert done.status == 2
    assert "claimant evidence add" in done.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_link_cannot_lead_the_outputs_out_of_the_workspace(shop, tmp_path):
    (tmp_path / "outside").mkdir()
    (shop.root / "build").symlink_to(tmp_path / "outside")
    with pytest.raises(ClaimantError, match="links outside"):
        shop.run("flow.assemble")
    assert not list((tmp_path / "outside").iterdir())


@needs_ssh
class TestSigning:
    def test_a_stale_signature_never_stays_and_a_failing_key_changes_nothing(self, shop, cli, tmp_path):
        key = Key.made(tmp_path)
        assert cli("flow", "assemble", "--key", key.private).status == 0
        assert shop.run("verify", allowed_signers=str(key.allowed())).signer == key.principal
        signed = built(shop)
        assert cli("flow", "assemble", "--tags", "docs", "--key", tmp_path / "missing").status == 2
        assert built(shop) == signed
        shop.run("flow.assemble")
        assert "bundle.json.sig" not in built(shop)

    def test_gits_key_signs_for_a_person_but_never_for_an_agent(self, shop, tmp_path):
        key = Key.made(tmp_path)
        shop.commit()
        shop.git("config", "gpg.format", "ssh")
        shop.git("config", "user.signingkey", str(key.private))
        assert shop.run("flow.assemble").signed
        assert not shop.run("flow.assemble", no_sign=True).signed
        agent = shop.agent
        result = agent.run("flow.assemble", {})
        assert (result.signed, result.prompt) == (False, built(shop)["prompt.mdctx"].decode())
        for operation, arguments in (
            ("flow.assemble", {"key": str(key.private)}),
            ("flow.assemble", {"out": str(tmp_path)}),
            ("verify", {"bundle": str(key.public_file)}),
            ("flow.submit", {}),
        ):
            with pytest.raises(ClaimantError) as refusal:
                agent.run(operation, arguments)
            assert refusal.value.code is ErrorCode.FORBIDDEN

    def test_the_specifications_verifier_needs_only_ssh_keygen_and_rfc8785(self, shop, tmp_path):
        key, out = Key.made(tmp_path), tmp_path / "for review"
        shop.run("flow.assemble", key=str(key.private), out=str(out))
        [program] = re.findall(r"```python\n(.*?)```", SPECIFICATION.read_text("utf-8"), re.DOTALL)
        assert "lsp_server" not in program

        def accepts(signers):
            command = [sys.executable, "-c", program, out / "bundle.json", signers, key.principal]
            return subprocess.run(command, capture_output=True, check=False).returncode == 0

        assert accepts(key.allowed())
        assert not accepts(Key.made(tmp_path, "eve").allowed())
        edited = (out / "bundle.json").read_bytes().replace(b"proven", b"unknown")
        (out / "bundle.json").write_bytes(edited)
        (out / "bundle.json.sig").write_bytes(key.signature(edited))
        assert not accepts(key.allowed())
