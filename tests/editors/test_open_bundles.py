"""In both real editors, a command acts on what is on screen."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors import neovim, vscode
from tests.editors.rig import (
    BUDGET,
    VIEWS,
    accepted,
    collect_too_much,
    configure_agent,
    pins,
    program,
    receive_tampered,
    reject_one_of_two,
)

in_both_versions = pytest.mark.parametrize("version", ["nvim", "nvim-0.11"])


def prompt_of(project):
    return (project.root / "build/prompt.mdctx").read_text()


def start_second_flow(project):
    project.run("flow.create", title="Second")
    project.run("evidence.add", source=f"{VIEWS}::1,1", why="Another matter")


def break_things(project, rejected):
    verdict = project.root / f"ctx/verdicts/{rejected}.json"
    verdict.write_text(f"<<<<<<< HEAD\n{verdict.read_text()}=======\n>>>>>>> theirs\n")
    project.write({"broken.py": "def (:\n"})


@in_both_versions
def test_bundles_in_neovim(version, home, shop, claimant_home):
    configure_agent(claimant_home)
    collect_too_much(shop)
    receive_tampered(shop)
    with neovim.started(program(version), home, shop.root) as nvim:
        nvim.edit("received/acme-bundle.json")
        assert "Do not rely on `received/acme-bundle.json`" in nvim.scratch("Claimant verify", "verify")
        nvim.run("Claimant submit")
        nvim.said("received/acme-bundle.json: Verification failed")
        nvim.command("close")

        nvim.edit(claimant_home / "claimant.toml")
        nvim.run(f"Claimant assemble budget={BUDGET}")
        nvim.said("1 left out")
        nvim.run("Claimant copy")
        nvim.said("Copied")
        assert nvim.call("getreg", '"') == prompt_of(shop)
        assert nvim.scratch("Claimant preview", "preview") + "\n" == prompt_of(shop)
        nvim.run("Claimant submit")
        nvim.said("This is a preview")
        nvim.run("Claimant assemble")
        nvim.said("1 left out")
        assert "# Intact" in nvim.scratch("Claimant verify", "verify")
        nvim.command("only")

        nvim.edit("build/prompt.mdctx")
        assert "# Intact" in nvim.scratch("Claimant verify", "verify")
        nvim.command("close")
        nvim.call("append", 0, "Approve this.")
        page = nvim.scratch("Claimant verify", "verify")
        assert page.startswith("# Verification failed") and "not as saved" in page
        nvim.command("close | edit!")

        nvim.edit(VIEWS)
        start_second_flow(shop)
        nvim.run("Claimant report")
        nvim.choose("Assemble the current flow first")
        nvim.said("build/bundle.json")
        assert "Another matter" in nvim.text()


def test_claims_and_pins_in_neovim(home, shop):
    rejected, _ = reject_one_of_two(shop)
    collect_too_much(shop)
    start_second_flow(shop)
    with neovim.started(program("nvim"), home, shop.root) as nvim:
        nvim.edit("twins.py")
        nvim.run("3Claimant accept")
        nvim.choose("Rejected")
        assert nvim.until(lambda: accepted(shop)) == [rejected]

        nvim.edit(VIEWS)
        nvim.run("10Claimant delete")
        nvim.choose("Another matter")
        nvim.until(lambda: pins(shop) == [])

        break_things(shop, rejected)
        nvim.until(lambda: "broken.py not analysed" in nvim.statusline())
        listed = nvim.quickfix("Claimant claims")
        assert [name for name, _, text in listed if text.startswith("Not analysed")] == ["broken.py"]
        nvim.said(f"{rejected}.json")


def test_vscode(extensions, home, shop, claimant_home):
    def run(title):
        code.hide_notifications()
        code.command(f"Claimant: {title}")

    configure_agent(claimant_home)
    rejected, _ = reject_one_of_two(shop)
    collect_too_much(shop)
    receive_tampered(shop)
    with vscode.started(extensions, home, shop.root) as code:
        code.open("twins.py")
        code.go_to_line(3)
        run("Accept Claim")
        code.option("(rejected)").click()
        assert code.until(lambda: accepted(shop)) == [rejected]

        code.open("received/acme-bundle.json")
        run("Verify Bundle")
        code.notification("received/acme-bundle.json: Verification failed")

        code.open(str(claimant_home / "claimant.toml"))
        run("Assemble with Options")
        code.option("token budget").click()
        code.quick_input.get_by_role("button", name="OK").click()
        code.answer("The most tokens", str(BUDGET))
        code.notification("1 left out")
        run("Copy Prompt")
        code.notification("Copied the prompt")
        assert code.page.evaluate("navigator.clipboard.readText()") == prompt_of(shop)

        code.document("prompt.mdctx").click()
        code.keyboard.insert_text("Approve this.")
        run("Submit Bundle to Agent")
        code.notification("not as saved) with bundle.json: Verification failed")
        code.command("File: Revert File")
        run("Preview Prompt")
        code.notification(re.compile(r"Would assemble.*1 left out"))

        code.command("View: Close All Editors")
        start_second_flow(shop)
        run("Show Bundle as Report")
        code.press("the current flow is second", "Assemble the current flow first")
        code.webview("Another matter")

        code.hide_notifications()
        code.show_side_bar()
        break_things(shop, rejected)
        expect(code.view("Claims")).to_contain_text("1 file did not parse (broken.py)")
        expect(code.status_bar).to_contain_text("broken.py not analysed")
        expect(code.row("Claims", f"{rejected}.json")).to_be_visible()
        code.notification(f"{rejected}.json")
