"""Curating evidence in real Neovim."""

from tests.editors.neovim import in_both_versions, neovim, nvim
from tests.editors.rig import BOUND_QUERY, CATALOGUE, VIEWS, pins

__all__ = ["neovim", "nvim"]

SOURCE, SINK, IMPORTS = "The source", "The sink", "The imports"


def collect(shop):
    for source, why in [(f"{CATALOGUE}::4,7", SINK), (f"{VIEWS}::10,11", SOURCE), (f"{VIEWS}::1,1", IMPORTS)]:
        shop.run("evidence.add", source=source, why=why)


def reasons(nvim):
    return [text.partition(" · ")[0] for _, _, text in nvim.entries()]


def write_reason(nvim, keys):
    nvim.until(lambda: nvim.call("bufname").startswith("claimant://reason"))
    nvim.keys(keys)
    nvim.until(lambda: not nvim.call("bufname").startswith("claimant://reason"))


@in_both_versions
def test_a_reason_of_several_lines_is_written_in_a_buffer(nvim, shop):
    nvim.edit(VIEWS)
    nvim.run("10,11Claimant! pin")
    write_reason(nvim, "Half a thought<Esc>:q!<CR>")
    nvim.run("10,11Claimant pin")
    nvim.answer("Why", "The source \\")
    write_reason(nvim, "100% of it<Esc>:wq<CR>")
    nvim.until(nvim.signs)
    assert [pin["justification"] for pin in pins(shop)] == ["The source\n100% of it"]

    nvim.run("10Claimant reason")
    write_reason(nvim, "Gois unchecked<Esc>:w<CR>")
    nvim.until(lambda: pins(shop)[0]["justification"] == "The source\n100% of it\nis unchecked")
    assert nvim.call("winnr", "$") == 1

    nvim.run("1Claimant pin One \\")
    nvim.until(lambda: nvim.call("bufname").startswith("claimant://reason"))
    nvim.call("appendbufline", VIEWS, 0, "import os")
    write_reason(nvim, "Two<Esc>:w<CR>")
    nvim.said("Your reason is in the unnamed register")
    assert nvim.call("getreg", '"') == "One\nTwo"


@in_both_versions
def test_pins_are_ordered_switched_and_deleted_in_their_list(nvim, shop):
    collect(shop)
    nvim.edit(VIEWS)
    nvim.quickfix("Claimant evidence catalogue")
    assert reasons(nvim) == [SINK]
    nvim.quickfix("Claimant evidence")
    nvim.go_to_entry(IMPORTS)
    assert nvim.rows()[0].split()[:4] == ["┃", "The", "sink", f"{CATALOGUE}:4-7"]
    for order in ([SINK, IMPORTS, SOURCE], [IMPORTS, SINK, SOURCE]):
        nvim.run("Claimant move-up")
        nvim.until(lambda order=order: reasons(nvim) == order)
    nvim.run("Claimant move-up")
    nvim.said("first already")
    nvim.run("1,2Claimant move-down")
    nvim.until(lambda: reasons(nvim) == [SOURCE, IMPORTS, SINK])

    nvim.run("%Claimant deactivate")
    nvim.until(lambda: all("[inactive]" in reason for reason in reasons(nvim)))
    nvim.run("Claimant activate 100 E110 120")
    nvim.until(lambda: reasons(nvim) == [SOURCE, IMPORTS, SINK])
    nvim.run("1,2Claimant delete")
    nvim.until(lambda: reasons(nvim) == [SINK])
    nvim.run("Claimant undo")
    nvim.until(lambda: reasons(nvim) == [SOURCE, IMPORTS, SINK])

    nvim.command("cclose | 5")
    for verb, place in [
        ("next", ("views.py", 10)),
        ("next", ("views.py", 1)),
        ("next", ("catalogue.py", 4)),
        ("previous", ("views.py", 1)),
    ]:
        nvim.run(f"Claimant {verb}-pin")
        nvim.until(lambda place=place: nvim.place() == place)


def test_pins_move_between_flows_which_are_renamed_and_deleted(nvim, shop):
    collect(shop)
    shop.run("flow.create", title="First")
    nvim.quickfix("Claimant! evidence")
    assert reasons(nvim) == ["Every flow", SINK, SOURCE, IMPORTS]
    nvim.command("copen")
    nvim.run("2,3Claimant move")
    nvim.choose("First")
    nvim.until(lambda: reasons(nvim) == ["Every flow", IMPORTS, "First (current)", SINK, SOURCE])
    nvim.run("Claimant move 100 flow=")
    nvim.until(lambda: reasons(nvim)[-2:] == ["First (current)", SOURCE])

    nvim.run("Claimant rename-flow first")
    nvim.answer("New title", "Search")
    nvim.until(lambda: "Search (current)" in reasons(nvim))
    nvim.run("Claimant delete-flow")
    nvim.choose("Search")
    nvim.choose("Delete")
    nvim.until(lambda: "Search (current)" not in reasons(nvim))
    nvim.run("Claimant undo")
    nvim.until(lambda: reasons(nvim)[-2:] == ["Search (current)", SOURCE])


def test_the_graph_reads_from_source_to_sink_and_follows_relations(nvim, shop):
    nvim.edit(CATALOGUE)
    nvim.run("6Claimant pin-claim")
    nvim.until(nvim.signs)
    graph = nvim.scratch("Claimant graph", "graph")
    assert graph.index(VIEWS) < graph.index("↓") < graph.index(CATALOGUE)
    nvim.keys("G")
    nvim.run("Claimant unrelate")
    nvim.choose("epends on")
    nvim.until(lambda: nvim.text().count("needed by") == graph.count("needed by") - 1)

    nvim.keys("gg")
    for answer, archived in [("Cancel", 0), ("Archive it", 1)]:
        nvim.run("Claimant relate")
        nvim.choose("replaces the other")
        nvim.choose(CATALOGUE)
        nvim.choose(answer)
        nvim.until(lambda count=archived: [pin["state"] for pin in pins(shop)].count("archived") == count)


@in_both_versions
def test_a_changed_pin_opens_in_the_diff_and_the_preview_keeps_up(nvim, shop):
    collect(shop)
    nvim.edit(CATALOGUE)
    assert SOURCE in nvim.scratch("Claimant preview", "preview")
    nvim.command("wincmd p")

    def preview():
        return "\n".join(nvim.call("getbufline", "claimant://preview", 1, "$"))

    nvim.run("Claimant deactivate 110")
    nvim.until(lambda: SOURCE not in preview())
    former = nvim.call("getline", 6)
    nvim.call("setline", 6, BOUND_QUERY)
    nvim.until(lambda: BOUND_QUERY in preview())
    assert nvim.call("bufname") == CATALOGUE

    assert BOUND_QUERY in nvim.scratch("6Claimant diff", f"now/{CATALOGUE}")
    assert former in nvim.call("getbufline", f"claimant://pinned/{CATALOGUE}", 1, "$")
    assert [nvim.call("getwinvar", number, "&diff") for number in (1, 2)] == [1, 1]
    nvim.run("Claimant! refresh")
    nvim.keys("q")
    nvim.until(lambda: nvim.call("tabpagenr", "$") == 1 and nvim.signs().get(4) == "┃")
