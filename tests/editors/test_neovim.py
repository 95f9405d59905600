"""The Neovim plugin in real Neovim, against the real server."""

import re
import subprocess
import sys

import pytest

from tests.claims.samples import HEADER, SHARING
from tests.editors.neovim import PLUGIN, in_both_versions, neovim, nvim, started
from tests.editors.rig import BOUND_QUERY, CATALOGUE, VIEWS, configure_agent, evidence_files, pins, program

__all__ = ["neovim", "nvim"]


def claims_shown(nvim):
    return [one for one in nvim.diagnostics() if one["code"] == "sql_injection"]


@in_both_versions
def test_the_whole_loop(nvim, shop):
    nvim.edit(CATALOGUE)
    [diagnostic] = nvim.until(lambda: claims_shown(nvim))
    assert (diagnostic["lnum"], diagnostic["source"]) == (5, "claimant")
    path = nvim.quickfix("6Claimant path")
    assert (path[0][:2], path[-1][:2]) == (("views.py", 10), ("catalogue.py", 6))

    nvim.edit(VIEWS)
    nvim.wait_for_server()
    nvim.keys("10GVj<Cmd>lua vim.lsp.buf.code_action()<CR>")
    nvim.choose("Add selection as evidence")
    nvim.answer("Why", "The name enters here")
    nvim.until(lambda: set(nvim.signs()) == {10, 11})
    [pin] = pins(shop)
    assert pin["justification"] == "The name enters here"

    nvim.keys("<Esc>ggO# one<CR># two<Esc>")
    assert nvim.quickfix("Claimant evidence")[0][:2] == ("views.py", 12)
    assert set(nvim.signs()) == {12, 13}
    nvim.command("write")

    nvim.run("Claimant assemble")
    nvim.said("tokens")
    assert "The name enters here" in (shop.root / "build/prompt.mdctx").read_text()
    assert nvim.scratch("Claimant verify", "verify").startswith("# Intact")
    nvim.command("close")
    bundle = shop.root / "build/bundle.json"
    bundle.write_text(bundle.read_text().replace("enters here", "leaves here"))
    assert nvim.scratch("Claimant verify", "verify").startswith("# Verification failed")
    nvim.command("close")

    nvim.edit(CATALOGUE)
    assert claims_shown(nvim)
    nvim.call("setline", 6, BOUND_QUERY)
    nvim.command("write")
    nvim.until(lambda: not claims_shown(nvim))


@in_both_versions
def test_a_cancelled_or_empty_prompt_writes_nothing(nvim, shop):
    nvim.edit(VIEWS)
    nvim.run("10,11Claimant pin")
    nvim.asked("Why")
    nvim.keys("half a thought<Esc>")
    nvim.run("10,11Claimant pin")
    nvim.answer("Why", "")
    nvim.said("justification")
    assert not (shop.root / "ctx").exists()


@in_both_versions
@pytest.mark.parametrize("path", ["local_settings.py", "local.ini"])
def test_a_git_ignored_file_is_pinned_only_once_the_user_agrees(nvim, shop, path):
    shop.write({".gitignore": f"{path}\n", path: 'HOST = "db"\nPASSWORD = "swordfish"\n'})
    subprocess.run(["git", "init", "-q"], cwd=shop.root, check=True)
    nvim.edit(path)
    nvim.run("1,2Claimant pin Where it connects")
    nvim.choose("Leave it out")
    nvim.said(f"git ignores {path}")
    assert not (shop.root / "ctx").exists()

    nvim.run("1,2Claimant pin Where it connects")
    nvim.choose("Copy it, with its secrets masked")
    nvim.until(lambda: set(nvim.signs()) == {1, 2})
    [file] = (shop.root / "ctx/evidence").glob("*.md")
    assert 'HOST = "db"\nPASSWORD = "********"' in file.read_text()


def test_a_file_that_changes_under_the_prompt_is_not_pinned(nvim, shop):
    nvim.edit(VIEWS)
    nvim.run("10,11Claimant pin")
    nvim.asked("Why")
    nvim.call("append", 0, "import os")
    nvim.answer("Why", "The source")
    assert "The source" in nvim.said("select the lines again")
    assert not (shop.root / "ctx").exists()


@in_both_versions
def test_a_crashed_server_is_started_again(nvim, home):
    nvim.pin(VIEWS, 10, 11, "Before the crash")
    home.kill_server()
    nvim.until(lambda: len(home.starts()) == 2)
    nvim.until(lambda: set(nvim.signs()) == {10, 11})
    nvim.edit(CATALOGUE)
    nvim.until(lambda: claims_shown(nvim))


def test_a_server_that_keeps_stopping_is_left_until_asked_for(nvim, home):
    home.install("exit 3")
    nvim.edit(VIEWS)
    nvim.said("stopped while starting")
    home.install()
    nvim.run("Claimant restart")
    for starts in range(2, 6):
        nvim.until(lambda starts=starts: len(home.starts()) == starts)
        nvim.wait_for_server()
        home.kill_server()
    nvim.said("keeps stopping")
    assert len(home.starts()) == 5
    for _ in ("a stopped server", "a running one"):
        nvim.run("Claimant restart")
        nvim.said("is running")
    assert len(home.starts()) == 7


@in_both_versions
def test_a_missing_server_is_explained_and_then_found(neovim, home_without_claimant, shop):
    with started(program(neovim), home_without_claimant, shop.root, 'vim.lsp.enable("claimant")') as nvim:
        nvim.edit(VIEWS)
        assert ":Claimant install" in nvim.said("not installed")
        nvim.run("Claimant assemble")
        nvim.said("not installed")
        nvim.command("checkhealth claimant")
        nvim.until(lambda: "ERROR The server is not installed" in nvim.text())
        nvim.command("tabclose")
        home_without_claimant.install()
        nvim.pin(VIEWS, 10, 11, "Installed since")


def test_setup_takes_a_command_line_and_attaches_to_what_is_open(bare_home, shop):
    with started(program("nvim"), bare_home, shop.root, setup="") as nvim:
        nvim.edit(CATALOGUE)
        nvim.lua("require('claimant').setup({ cmd = ... })", [sys.executable, "-m", "lsp_server", "lsp"])
        nvim.until(lambda: claims_shown(nvim))
        nvim.command("checkhealth claimant")
        nvim.until(lambda: "Running for" in nvim.text())
        assert "ERROR" not in nvim.text()


def test_claims_are_listed_and_judged(nvim, shop):
    nvim.edit(CATALOGUE)
    assert [entry[:2] for entry in nvim.quickfix("Claimant claims") if entry[0]] == [("catalogue.py", 6)]
    [_, (file, line, text)] = nvim.quickfix("Claimant refuted")
    assert (file, line) == ("reports.py", 7)
    assert "ruff:S608" in text

    nvim.run("6Claimant pin-claim The whole path")
    nvim.until(lambda: 6 in nvim.signs())
    assert len(pins(shop)) > 1
    nvim.run("6Claimant reject")
    nvim.answer("Why", "Only staff reach it")
    nvim.until(lambda: not claims_shown(nvim))
    [verdict] = shop.root.glob("ctx/verdicts/*.json")
    assert "Only staff reach it" in verdict.read_text()

    nvim.run("4Claimant add-claim No limit on the rows")
    nvim.until(lambda: any("No limit on the rows" in one["message"] for one in nvim.diagnostics()))
    nvim.run("4Claimant withdraw")
    nvim.until(lambda: not nvim.diagnostics())


def test_claims_with_one_cause_are_listed_and_judged_together(nvim, shop):
    shop.write({"export.py": HEADER + SHARING})
    nvim.edit("export.py")
    nvim.until(lambda: len(nvim.diagnostics()) == 3)
    listed = nvim.quickfix("Claimant claims group=cause")
    assert [line for file, line, _ in listed if file] == [13, 15, 14, 16, 6]
    assert listed[0][2].endswith("3 claims)") and listed[1][2].startswith("SQL injection")

    nvim.run("14Claimant reject Only staff reach it")
    nvim.until(lambda: len(nvim.diagnostics()) == 2)
    nvim.run("15Claimant! reject")
    nvim.answer("Why should these claims", "Only staff reach them")
    nvim.until(lambda: not nvim.diagnostics())
    assert len(list(shop.root.glob("ctx/verdicts/*.json"))) == 3


def test_evidence_is_curated(nvim, shop):
    nvim.run("Claimant new-flow Fix the search")
    nvim.answer("reader", "Bind the name")
    nvim.said("Fix the search")
    nvim.pin(CATALOGUE, 4, 7, "The sink")
    nvim.pin(VIEWS, 10, 11, "The source")
    nvim.until(
        lambda: re.fullmatch(
            r"Claimant: 1 claim · fix-the-search · 2 pins · \d+(/\S+)? tokens", nvim.statusline()
        )
    )
    assert nvim.call("getcompletion", "Claimant toggle ", "cmdline") == ["100", "110"]

    nvim.run("10Claimant update")
    nvim.choose("Tags")
    nvim.answer("Tags", "input, web")
    nvim.until(lambda: pins(shop)[1]["tags"] == ["input", "web"])
    assert [entry[:2] for entry in nvim.quickfix("Claimant evidence input+web")] == [("views.py", 10)]

    nvim.run("Claimant relate 110")
    nvim.choose("Depends on")
    nvim.choose("The sink")
    nvim.until(lambda: pins(shop)[1]["depends_on"] == ["100"])
    assert "↓" in nvim.scratch("Claimant graph", "graph")
    nvim.keys("/The sink<CR><CR>")
    nvim.until(lambda: nvim.place() == ("catalogue.py", 4))

    nvim.command("only")
    nvim.run("Claimant toggle")
    nvim.choose("Turn them all off")
    nvim.until(lambda: nvim.signs().get(4) == "┆")
    assert [name.endswith(".skip") for name in evidence_files(shop)] == [True, True]

    for verb in ("archive", "delete"):
        nvim.run(f"Claimant {verb}")
        nvim.until(lambda: not nvim.signs())
        nvim.run("Claimant restore 100")
        nvim.until(lambda: nvim.signs().get(4) == "┃")
    nvim.call("setline", 6, BOUND_QUERY)
    nvim.until(lambda: nvim.signs().get(4) == "~")
    assert "1 stale" in nvim.statusline()
    nvim.run("5,6Claimant repin 100")
    nvim.until(lambda: nvim.signs() == {5: "┃", 6: "┃"})


def test_the_prompt_is_previewed_copied_and_submitted(nvim, shop, claimant_home):
    configure_agent(claimant_home)
    nvim.pin(VIEWS, 10, 11, "The source")
    assert 'request.args["name"]' in nvim.scratch("Claimant preview", "preview")
    nvim.keys("q")
    nvim.run("Claimant copy")
    nvim.said("Copied")
    assert "The source" in nvim.call("getreg", '"')
    nvim.run("Claimant assemble budget=5")
    nvim.said("budget")
    assert not (shop.root / "build").exists()

    nvim.run("Claimant assemble")
    nvim.until((shop.root / "build/bundle.json").exists)
    assert "The source" in nvim.scratch("Claimant report", "report")
    nvim.scratch("Claimant submit", "reply")
    nvim.until(lambda: "Received: True" in nvim.text())


def test_any_file_is_pinned_by_a_mapping(home, tmp_path):
    notes = tmp_path / "lone folder" / "café notes"
    notes.parent.mkdir()
    notes.write_text("one\n😀 two\nthree\n")
    with started(program("nvim"), home, notes.parent) as nvim:
        nvim.command("xmap gp <Plug>(claimant-pin)")
        nvim.edit(notes)
        nvim.keys("2Gvlgp")
        nvim.answer("Why", "100% <b> | a reason")
        nvim.until(lambda: set(nvim.signs()) == {2})
    [evidence] = notes.parent.glob("ctx/evidence/*.evidence.md")
    assert "100% <b> | a reason" in evidence.read_text()


def test_every_verb_has_a_function_a_mapping_and_help_and_no_key_is_taken(nvim, tmp_path):
    verbs = nvim.lua("return require('claimant.verbs')")
    assert nvim.call("getcompletion", "Claimant ", "cmdline") == [verb["name"] for verb in verbs]
    tags = (PLUGIN / "doc" / "tags").read_text()
    for verb in verbs:
        function = f"require('claimant.verbs.{verb['area']}').{verb['name'].replace('-', '_')}"
        assert nvim.lua(f"return type({function})") == "function"
        assert nvim.call("maparg", f"<Plug>(claimant-{verb['name']})", "n")
        assert f":Claimant-{verb['name']}\t" in tags
    ours = [one for one in nvim.api.get_keymap("") if "Claimant" in one.get("rhs", "")]
    assert {one["lhs"].partition("(")[0] for one in ours} == {"<Plug>"}

    (tmp_path / "claimant.txt").write_bytes((PLUGIN / "doc" / "claimant.txt").read_bytes())
    nvim.command(f"helptags {tmp_path}")
    assert (tmp_path / "tags").read_text() == tags, "Run :helptags editors/nvim/doc"
