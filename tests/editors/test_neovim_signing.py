"""Signing, trusting and the client's report in real Neovim."""

from pathlib import Path

from tests.editors.neovim import in_both_versions, neovim, nvim
from tests.editors.rig import CATALOGUE, VIEWS
from tests.signing.keys import Key

__all__ = ["neovim", "nvim"]


def heading(nvim):
    return nvim.call("getline", 1)


@in_both_versions
def test_a_key_in_the_agent_signs_the_bundle_and_the_report(key_in_agent, nvim, shop):
    nvim.pin(VIEWS, 10, 11, "The source")
    nvim.run("Claimant assemble")
    nvim.said(":Claimant choose-key")
    nvim.run("Claimant choose-key")
    nvim.choose("ada@example.com")
    nvim.said("signed with ada@example.com")

    nvim.run("Claimant html-report")
    nvim.choose("The whole workspace")
    [report] = map(Path, nvim.until(nvim.opened))
    assert report.is_relative_to(shop.root / "build") and "SQL injection" in report.read_text()
    assert list(report.parent.glob("*.sig"))

    nvim.run("Claimant assemble")
    nvim.said(", signed")
    nvim.scratch("Claimant verify", "verify")
    assert "your own key" in heading(nvim) and nvim.highlights("claimant.verify") == ["DiagnosticOk"]
    nvim.command("close")
    nvim.call("setline", 10, '    name = request.form["name"]')
    nvim.scratch("Claimant verify", "verify")
    assert "has changed" in heading(nvim) and nvim.highlights("claimant.verify") == ["DiagnosticWarn"]


def test_the_signer_of_a_received_bundle_is_trusted_and_distrusted(nvim, shop, tmp_path):
    shop.run("evidence.add", source=f"{VIEWS}::10,11", why="The source")
    signed = shop.run("flow.assemble", key=str(Key.made(tmp_path, "bob").private), out="received")
    nvim.edit("received/bundle.json")
    assert ":Claimant trust-signer" in nvim.scratch("Claimant verify", "verify")
    nvim.run("Claimant trust-signer")
    nvim.answer(signed.signing_key, "bob@example.com")
    nvim.until(lambda: "someone you trust" in heading(nvim))
    assert "bob@example.com" in nvim.text()
    nvim.run("Claimant distrust-signer")
    nvim.choose("bob@example.com")
    nvim.until(lambda: "unknown signer" in heading(nvim))


def test_a_report_that_nothing_can_open_is_named(nvim, shop):
    nvim.pin(CATALOGUE, 4, 7, "The sink")
    for opener in ("nil, 'no handler found'", "vim.system({ 'false' })"):
        nvim.lua(f"vim.ui.open = function() return {opener} end")
        nvim.run("Claimant html-report flow")
        report = Path(nvim.said("Nothing here could open it").rpartition("It is at ")[2])
        assert "The sink" in report.read_text()
