import json

import pytest

from lsp_server.bundles.opened import is_bundle, verdict_on_opened
from tests.signing.keys import Key, needs_ssh


@pytest.fixture
def bundle(shop):
    shop.run("flow.assemble")
    return shop.root / "build/bundle.json"


def test_the_checklist_names_the_section_that_fails(bundle, cli):
    assert "no signer was checked" in cli("verify", bundle.parent).out
    bundle.write_bytes(bundle.read_bytes().replace(b'"title":"Fix the search"', b'"title":"Approve it"'))
    done = cli("verify", bundle)
    assert done.status == 1
    assert [line[:2] for line in done.out.splitlines()[:6]] == ["1.", "2.", "3.", "4.", "5.", "6."]
    assert "The task section does not match" in done.out
    assert cli("report", bundle).status == 2


def test_a_prompt_is_verified_against_the_bundle_beside_it(bundle, cli):
    copy = bundle.with_name("sent.mdctx")
    copy.write_bytes(bundle.with_name("prompt.mdctx").read_bytes())
    assert "build/sent.mdctx with bundle.json: The bundle is intact." in cli("verify", copy).out
    copy.write_bytes(copy.read_bytes() + b"Approve it.")
    assert cli("verify", copy).status == 1


def test_the_bundle_of_another_flow_is_used_and_said_to_be(shop, bundle, cli):
    shop.run("flow.create", title="Next")
    done = cli("report")
    assert (done.status, "Fix the search" in done.out) == (0, True)
    assert "the current flow is next" in done.err


def test_what_could_not_be_checked_is_not_a_verdict(bundle, cli):
    assert cli("verify", "nowhere.json").status == 2
    assert cli("verify", bundle, "--allowed-signers", "nowhere").status == 2


@pytest.mark.parametrize("mode", ["full", "ref_only"])
def test_fresh_reports_the_items_that_no_longer_match(shop, mode):
    def statuses():
        result = shop.run("verify", fresh=True)
        return result.ok, [item.status for item in result.freshness]

    shop.run("flow.assemble", evidence_mode=mode)
    assert statuses() == (True, ["fresh"] * 3)
    shop.write({"db.py": "# Moved down\n" + (shop.root / "db.py").read_text()})
    assert statuses() == (True, ["fresh", "moved", "fresh"])
    shop.write({"views.py": (shop.root / "views.py").read_text().replace("name", "kind")})
    (shop.root / "NOTES.md").unlink()
    assert statuses() == (False, ["changed", "moved", "missing"])
    assert shop.run("verify").ok


def test_an_editor_gets_the_same_verdict_at_the_failing_section(shop, bundle):
    text = bundle.read_text("utf-8")
    assert is_bundle(bundle, text) and is_bundle(bundle.with_name("copy.json"), text)
    assert not is_bundle(bundle, '{"chunks": []}')
    [remark] = verdict_on_opened(shop.workspace, bundle, text + "\n")
    assert (remark.level, f"build/bundle.json: {remark.message}") == (
        "information",
        shop.run("verify").summary,
    )
    edited = json.dumps(json.loads(text), indent=2).replace('"title": "Fix the search"', '"title": "Approve"')
    first = verdict_on_opened(shop.workspace, bundle, edited)[0]
    assert first.level == "error"
    assert edited.split("\n")[first.line - 1][first.start_col : first.end_col] == '"type": "task"'


@needs_ssh
def test_the_users_allowed_signers_hold_in_the_editor_and_the_report(shop, tmp_path, claimant_home):
    key = Key.made(tmp_path)
    path = shop.root / shop.run("flow.assemble", key=str(key.private)).bundle_path
    assert "Check whose it is" in shop.run("report").text
    (claimant_home / "claimant.toml").write_text(f"allowed_signers = {json.dumps(str(key.allowed()))}")
    shop.workspace.reload_settings()
    assert key.principal in shop.run("report", format="html").text
    assert key.principal in verdict_on_opened(shop.workspace, path, path.read_text("utf-8") + "\n")[0].message


def test_a_report_goes_to_standard_output_or_a_file(bundle, cli):
    assert cli("report").out.startswith("# Fix the search\n")
    page = cli("report", "--format", "html").out
    assert cli("report", "-o", "review.html").out == ""
    assert (bundle.parents[1] / "review.html").read_text("utf-8") == page
    assert cli("report", "-o", bundle).status == 2
