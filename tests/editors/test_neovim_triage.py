"""Working through the claims in real Neovim."""

import shutil

from tests.claims.samples import HEADER, SHARING
from tests.editors.neovim import SETUP, in_both_versions, neovim, nvim, started
from tests.editors.rig import CATALOGUE, CHECKOUT, TWINS, VIEWS, program

__all__ = ["neovim", "nvim"]

EXPORT = {"export.py": HEADER + SHARING, "claimant.toml": "tools = []\n"}
WEAK = {
    "a_first.py": "import hashlib\n\n\ndef store(password):\n    return hashlib.md5(password).hexdigest()\n"
}
HOVER_WINDOW = """
return vim.iter(vim.api.nvim_list_wins()):find(function(window)
  return vim.w[window]['textDocument/hover']
end)
"""


def listed(nvim):
    return [(file, line) for file, line, _ in nvim.entries() if file]


def verdicts(root):
    return len(list(root.glob("ctx/verdicts/*.json")))


def row_of(nvim, place):
    return next((row for row in nvim.rows() if place in row), "")


@in_both_versions
def test_the_list_is_worst_first_and_follows_verdicts_on_its_rows(nvim, shop):
    shop.write(EXPORT | WEAK)
    nvim.edit("export.py")
    entries = nvim.quickfix("Claimant claims")
    assert entries[0][2] == "Critical (2 claims)" and entries[1][2].startswith("SQL injection (critical")
    assert listed(nvim)[-1] == ("a_first.py", 5)
    diagnostics = nvim.until(lambda: nvim.lua("return vim.diagnostic.get()"))
    squiggles = {(one["bufnr"], one["lnum"] + 1): "EWIN"[one["severity"] - 1] for one in diagnostics}
    rows = {(one["bufnr"], one["lnum"]): one["type"] for one in nvim.call("getqflist") if one["valid"]}
    assert rows.items() <= squiggles.items() and len(set(rows.values())) > 1

    nvim.command("xmap gy <Plug>(claimant-accept)")
    nvim.go_to_entry("SQL injection")
    nvim.keys("Vjgy")
    assert ":Claimant undo" in nvim.said("Accepted 2 claims")
    nvim.until(lambda: "2 of 5 judged" in nvim.list_title())
    assert row_of(nvim, "export.py:15").split()[:5] == ["E", "SQL", "injection", "export.py:15", "Accepted"]
    nvim.until(lambda: nvim.statusline() == "Claimant: 5 claims, 3 to judge")

    nvim.go_to_entry("SQL injection")
    nvim.run("Claimant withdraw")
    nvim.until(lambda: "1 of 5 judged" in nvim.list_title())
    nvim.run("Claimant undo")
    nvim.until(lambda: "2 of 5 judged" in nvim.list_title())

    nvim.go_to_entry("High (")
    nvim.run("Claimant reject Only staff reach them")
    nvim.choose("Take the 2 claims under it")
    nvim.until(lambda: len(listed(nvim)) == 3)
    assert "Rejected 2" in nvim.rows()[-1]
    rejected = nvim.quickfix("Claimant suppressed rejected")
    assert [line for _, line, _ in rejected] == [0, 14, 16] and "Only staff reach them" in rejected[1][2]
    nvim.run("Claimant undo")
    nvim.until(lambda: verdicts(shop.root) == 2 and not nvim.entries())
    nvim.run("Claimant undo")
    nvim.choose("Undo it")
    nvim.until(lambda: verdicts(shop.root) == 0)


def test_the_list_is_grouped_and_filtered(nvim, shop):
    shop.write(WEAK).git("init", "-q", "-b", "main")
    shop.commit()
    shop.git("checkout", "-q", "-b", "topic")
    shop.write(EXPORT)
    nvim.edit(VIEWS)

    def headings(options):
        return [
            text.partition(" (")[0]
            for file, _, text in nvim.quickfix(f"Claimant claims {options}")
            if not file
        ]

    assert headings("group=type traversal") == ["Path traversal"]
    assert headings("group=route exposure=anonymous sql") == ["GET /export", "GET /search"]
    assert headings("group=file new=true") == ["export.py"]
    assert "new on this branch" in nvim.list_title()
    assert "group=cause" in nvim.until(
        lambda: nvim.call("getcompletion", "Claimant claims group=", "cmdline")
    )

    with nvim.new_list():
        nvim.run("Claimant filter")
        nvim.choose("Clear the filters")
    with nvim.new_list():
        nvim.run("Claimant filter")
        nvim.choose("Who can reach it")
        nvim.choose("No known route")
    assert listed(nvim) == [("a_first.py", 5)]
    nvim.run("Claimant claims basis=certain")
    nvim.said("basis")
    nvim.run("Claimant claims no such words")
    nvim.said("pass the filter")


@in_both_versions
def test_one_key_goes_to_each_claim_without_a_verdict(nvim, shop):
    shop.write({"twins.py": TWINS, "claimant.toml": "tools = []\n"})
    nvim.command("nmap ]v <Plug>(claimant-next-claim)")
    nvim.command("nmap [v <Plug>(claimant-previous-claim)")
    nvim.quickfix("Claimant claims")
    order = listed(nvim)
    nvim.command("copen")

    def press(key, left):
        nvim.keys(key)
        nvim.said(f"{left} to judge")
        return nvim.place()

    assert [press("]v", 3) for _ in range(4)] == [*order, order[0]]
    assert nvim.call("getqflist", {"winid": 0})["winid"]
    assert press("[v", 3) == order[-1]
    while press("]v", 3) != ("twins.py", 3):
        pass
    # The claim that was gone to is meant, though another shares its line.
    nvim.run("Claimant reject Only staff reach it")
    nvim.said("Rejected")
    assert press("]v", 2) == ("twins.py", 3)
    nvim.run("Claimant defer")
    nvim.said("Deferred")
    assert press("]v", 1) == ("catalogue.py", 6)
    nvim.run("Claimant accept")
    nvim.said("Accepted")
    nvim.keys("]v")
    nvim.said("No claim is left to judge")


@in_both_versions
def test_a_verdicts_message_fits_a_narrow_screen(neovim, home, shop):
    with started(program(neovim), home, shop.root, f"vim.notify = notify\n{SETUP}") as nvim:
        nvim.edit(CATALOGUE)
        nvim.run("6Claimant reject Only staff reach it")
        nvim.until(lambda: "Rejected" in nvim.history())
        said = nvim.history().splitlines()[-1]
        assert said.endswith("catalogue.py:6. (:Claimant undo)") and len(said) < nvim.call("eval", "&columns")


def test_the_baseline_is_recorded_pruned_and_cleared(nvim, shop):
    shop.write(EXPORT)
    nvim.edit(CATALOGUE)

    def change(word, answer, entries):
        nvim.run(f"Claimant baseline {word}")
        nvim.choose(answer)
        nvim.said(":Claimant undo")
        nvim.until(lambda: len(listed(nvim)) == entries)

    nvim.until(nvim.diagnostics)
    nvim.quickfix("Claimant! claims")
    change("", "Record the baseline", 4)
    nvim.until(lambda: nvim.entries()[0][2] == "In the baseline (4 claims)")
    (shop.root / "export.py").unlink()
    nvim.until(lambda: len(listed(nvim)) == 1)
    change("prune", "Prune the baseline", 1)
    assert "export.py" not in (shop.root / "ctx/baseline.jsonl").read_text()
    change("clear", "Clear the baseline", 1)
    nvim.until(nvim.diagnostics)
    nvim.run("Claimant undo")
    nvim.until(lambda: not nvim.diagnostics())


@in_both_versions
def test_the_links_of_the_hover_are_readable_and_lead_somewhere(nvim):
    def follow(text):
        nvim.command("only")
        nvim.edit(CATALOGUE)
        nvim.until(nvim.diagnostics)
        nvim.keys("6G^K")
        window = nvim.until(lambda: nvim.lua(HOVER_WINDOW))
        nvim.call("win_gotoid", window)
        nvim.until(lambda: "](" not in nvim.text())
        assert nvim.call("search", text, "c")
        nvim.keys("<CR>")

    follow("shop/views.py:10")
    nvim.until(lambda: nvim.place() == ("views.py", 10))
    follow("SQL injection")
    assert "CWE-89" in nvim.shown("sql_injection.md")
    follow("CWE-89")
    assert nvim.until(nvim.opened) == ["https://cwe.mitre.org/data/definitions/89.html"]
    assert "CWE-89" in nvim.scratch("6Claimant explain", "sql_injection.md")


@in_both_versions
def test_two_workspaces_keep_their_own_lists_verdicts_and_undo(nvim, shop, tmp_path):
    other = shutil.copytree(CHECKOUT / "examples/shop", tmp_path / "other")
    (other / "twins.py").write_text(TWINS)
    nvim.edit(CATALOGUE)
    nvim.until(lambda: nvim.statusline() == "Claimant: 1 claim")
    nvim.run("6Claimant accept")
    nvim.said("Accepted")

    nvim.edit(other / CATALOGUE)
    nvim.until(lambda: nvim.statusline() == "Claimant: 3 claims")
    nvim.run("Claimant undo")
    nvim.said("nothing to undo in other")
    nvim.quickfix("Claimant claims")
    nvim.edit(CATALOGUE)
    nvim.go_to_entry("SQL injection")
    nvim.run("Claimant defer")
    nvim.until(lambda: "1 of 3 judged" in nvim.list_title())
    [verdict] = other.glob("ctx/verdicts/*.json")
    assert "defer" in verdict.read_text()

    nvim.command("cclose")
    assert nvim.statusline() == "Claimant: 1 claim, all judged"
    nvim.run("Claimant undo")
    nvim.until(lambda: (verdicts(shop.root), verdicts(other)) == (0, 1))
