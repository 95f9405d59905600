"""Sinks, traces, gathering and the prompt's cost in real Neovim."""

import re

import pytest

from tests.claims.claimants.models.stand_in import model, says
from tests.editors.neovim import in_both_versions, neovim, started
from tests.editors.rig import BUDGET, CATALOGUE, VIEWS, collect_too_much, pins, program
from tests.frontends.lsp.route_samples import line_of

__all__ = ["model", "neovim"]

JOBS = "shop/jobs.py"
OPEN_SINKS = """\
import os

import vendor


def run(name):
    os.system("ls " + name)


def fetch():
    os.system(vendor.command())
"""
RUN, FETCH = line_of(OPEN_SINKS, '"ls "'), line_of(OPEN_SINKS, "vendor.command")
TWO_VALUES = """\
from flask import request


def greet():
    thé = request.args["name"]
    fixé = "100% | <b>"
    return ["😀😀😀😀😀😀", fixé, thé]
"""
RECORD_REQUESTS = """
_G.asked = {}
local client = vim.lsp.get_clients({ name = 'claimant' })[1]
local request = client.request
client.request = function(self, method, params, ...)
  table.insert(_G.asked, params and params.command or method)
  return request(self, method, params, ...)
end
"""


@pytest.fixture
def nvim(neovim, home, shop):
    # Ruff would add a claim of its own on each open sink.
    shop.write({JOBS: OPEN_SINKS, "claimant.toml": "tools = []\n"})
    with started(program(neovim), home, shop.root) as editor:
        editor.command("set lines=80")
        editor.edit(VIEWS)
        editor.wait_for_server()
        yield editor


def completions(nvim, line):
    return nvim.call("getcompletion", line, "cmdline")


def kinds(entries):
    return [text.partition(":")[0].strip() for _, _, text in entries]


def pinned_files(shop):
    return {pin["anchor"]["file_path"] for pin in pins(shop)}


def previewed(nvim, line):
    """The preview that a command ends at, which is then closed."""
    text = nvim.scratch(line, "preview")
    nvim.command("close")
    return text


@in_both_versions
def test_sinks_are_listed_with_their_statuses_and_counts(nvim):
    listed = nvim.quickfix("Claimant sinks")
    assert [(file, line, text.split()[0]) for file, line, text in listed] == [
        ("catalogue.py", 6, "[reached]"),
        ("jobs.py", RUN, "[open]"),
        ("jobs.py", RUN - 1, "↳"),
        ("jobs.py", FETCH, "[open]"),
        ("reports.py", 7, "[safe]"),
    ]
    assert "no known caller" in listed[1][2]
    assert nvim.quickfix("Claimant sinks safe") == listed[-1:]
    assert "1 reached, 1 safe, 0 reviewed, 2 open" in nvim.list_title()
    assert completions(nvim, "Claimant sinks re") == ["reached", "reviewed"]
    nvim.run("Claimant sinks reviewed")
    assert "2 open" in nvim.said("No sink is reviewed.")
    nvim.run("Claimant sinks %s")
    nvim.said('There is no status "%s"')


@in_both_versions
def test_a_sink_is_marked_reviewed_and_reopened_and_its_list_follows(nvim, shop):
    nvim.quickfix("Claimant sinks open")
    nvim.go_to_entry("↳")
    nvim.run("Claimant mark-reviewed")
    nvim.answer("Why", "100% <b> | only cron calls it")
    nvim.until(lambda: "1 reviewed, 1 open" in nvim.list_title())
    assert [line for _, line, _ in nvim.entries()] == [FETCH]
    [(_, line, text)] = nvim.quickfix("Claimant sinks reviewed")
    assert line == RUN and "100% <b> | only cron calls it" in text

    nvim.edit(JOBS)
    nvim.run(f"{RUN}Claimant reopen")
    nvim.until(lambda: "0 reviewed, 2 open" in nvim.list_title())
    assert (nvim.entries(), nvim.call("bufname")) == ([], JOBS)

    nvim.run("1Claimant mark-reviewed The vendor is trusted")
    nvim.choose(f"jobs.py:{FETCH}:")
    nvim.said(f"{JOBS}:{FETCH} as reviewed")
    assert [sink.location.start_line for sink in shop.run("sinks", status="reviewed").sinks] == [FETCH]


def test_a_reached_sink_or_a_cancelled_reason_records_no_verdict(nvim, shop):
    nvim.edit(JOBS)
    nvim.run(f"{RUN}Claimant mark-reviewed")
    nvim.asked("Why")
    nvim.keys("half a thought<Esc>")
    nvim.edit(CATALOGUE)
    nvim.run("6Claimant mark-reviewed It looks fine")
    nvim.said("This sink is reached, not open.")
    assert not (shop.root / "ctx").exists()


def test_a_model_works_through_the_open_sinks(model, nvim):
    model.answers = [says({"findings": []})]
    assert completions(nvim, "Claimant review-open ") == ["budget="]
    nvim.run("Claimant review-open budget=9000")
    assert "of 9,000 tokens" in nvim.said("Reviewed 2 of 2")
    assert "vendor.command()" in model.requests[1]["messages"][1]["content"]


@in_both_versions
def test_a_trace_is_a_tree_in_the_quickfix_list(nvim):
    nvim.edit(CATALOGUE)
    back = nvim.quickfix("6Claimant trace-back")
    assert (back[0][:2], back[-1][:2], kinds(back)[-1]) == (("catalogue.py", 6), ("views.py", 10), "source")
    assert "1 source" in nvim.list_title()
    nvim.command("copen")
    starts = [re.search(r"\w+: ", line).start() for line in nvim.text().splitlines()]
    assert starts == [starts[0] + 2 * depth for depth in range(len(back))]

    nvim.go_to_entry("source:")
    forward = nvim.quickfix("Claimant trace-forward")
    assert (forward[-1][:2], kinds(forward)[-1]) == (("catalogue.py", 6), "sink")
    nvim.run("Claimant trace")
    nvim.said("Try trace-back or trace-forward.")


@in_both_versions
def test_a_trace_starts_at_the_column_of_the_cursor_or_the_selection(nvim, shop):
    nvim.edit(shop.write({"greet.py": TWO_VALUES}).root / "greet.py")
    nvim.command("nmap gb <Plug>(claimant-trace-back)")
    nvim.command("xmap gb <Plug>(claimant-trace-back)")
    nvim.command("xmap gB <Cmd>Claimant trace-back<CR>")

    def ends(keys):
        with nvim.new_list():
            nvim.keys(f"<Esc>G0{keys}")
        return set(kinds(nvim.entries())) - {"value"}

    assert ends("ffgb") == {"constant"}
    assert '"100% | <b>"' in nvim.entries()[-1][2]
    assert ends("$Ftgb") == {"source"}
    assert ends("ffviwgb") == {"constant"}
    assert ends("$FtviwogB") == {"source"}
    assert "source" in ends("f[v$gb")


@in_both_versions
def test_the_code_actions_end_at_the_list_and_at_the_preview(nvim):
    nvim.edit(CATALOGUE)
    nvim.until(nvim.diagnostics)
    with nvim.new_list():
        nvim.keys("6G$Fn<Cmd>lua vim.lsp.buf.code_action()<CR>")
        nvim.choose_action("Trace where this value comes from")
    assert kinds(nvim.entries())[-1] == "source"
    nvim.run("Claimant pin-trace")
    nvim.until(lambda: 6 in nvim.signs())

    nvim.keys("<Cmd>lua vim.lsp.buf.code_action()<CR>")
    nvim.choose_action("Gather a flow for the claim")
    assert 'the claim "SQL injection"' in nvim.shown("preview")


def test_the_last_trace_is_pinned_unless_its_file_has_changed(nvim, shop):
    nvim.run("Claimant pin-trace")
    nvim.said("no trace to pin")
    nvim.quickfix("10Claimant trace-forward")
    nvim.call("append", 0, "import os")
    nvim.run("Claimant pin-trace")
    nvim.said("trace the value again")
    assert not (shop.root / "ctx").exists()

    nvim.command("1delete")
    nvim.quickfix("Claimant claims")
    nvim.run("Claimant restart")
    nvim.said("is running")
    nvim.run("Claimant pin-trace 100% of | the input")
    nvim.until(lambda: 10 in nvim.signs())
    assert pinned_files(shop) == {VIEWS, CATALOGUE}
    assert "100% of | the input" in pins(shop)[0]["justification"]


def test_a_claim_or_a_sink_at_the_cursor_is_gathered(nvim, shop):
    nvim.edit(CATALOGUE)
    nvim.lua(RECORD_REQUESTS)
    assert 'request.args["name"]' in previewed(nvim, "6Claimant gather")
    assert pinned_files(shop) == {VIEWS, CATALOGUE}
    assert "claimant/sinks" not in nvim.lua("return _G.asked")

    nvim.edit(JOBS)
    assert "vendor.command()" in previewed(nvim, f"{FETCH}Claimant gather")
    nvim.run("1Claimant gather")
    nvim.choose(f"jobs.py:{RUN}:")
    assert '"ls " + name' in nvim.shown("preview")
    assert not (shop.root / "build").exists()


def test_a_claim_with_no_path_does_not_hide_the_sink_on_its_line(nvim):
    nvim.edit(JOBS)
    nvim.run(f"{RUN}Claimant add-claim No quoting")
    nvim.until(nvim.diagnostics)
    nvim.run(f"{RUN}Claimant gather")
    nvim.choose("[open]")
    assert "Its status is open" in nvim.shown("preview")


@in_both_versions
def test_a_quickfix_entry_is_gathered(nvim):
    for verb, entry, expected in [
        ("sinks", "no known caller", '"ls " + name'),
        ("claims", "SQL injection", 'the claim "SQL injection"'),
        ("routes", "GET /bestsellers", "Review GET /bestsellers"),
    ]:
        nvim.quickfix(f"Claimant {verb}")
        nvim.go_to_entry(entry)
        assert expected in previewed(nvim, "Claimant gather")


def test_a_route_is_gathered_by_name_or_at_the_cursor(nvim):
    assert "Review GET /search" in previewed(nvim, "9Claimant gather-route")
    assert completions(nvim, "Claimant gather-route GET ") == ["/bestsellers", "/search"]
    assert "Review GET /bestsellers" in previewed(nvim, "Claimant gather-route GET /bestsellers")
    nvim.run("Claimant gather-route GET /a|%b")
    nvim.said("There is no route GET /a|%b.")


def test_the_changes_since_a_revision_are_gathered(nvim, shop):
    shop.git("init", "-q")
    shop.commit()
    shop.git("tag", "v1")
    shop.write({JOBS: OPEN_SINKS.replace('"ls "', '"du "')})
    assert completions(nvim, "Claimant gather-since v") == ["v1"]
    assert '"du " + name' in previewed(nvim, "Claimant gather-since v1")
    assert pinned_files(shop) == {JOBS}
    nvim.run("Claimant gather-since")
    nvim.asked("changed since")
    nvim.keys("<CR>")
    assert "since HEAD" in nvim.shown("preview")


@in_both_versions
def test_a_companion_diagnostic_stands_for_its_claim_which_is_listed_once(nvim, shop):
    [companion] = nvim.until(nvim.diagnostics)
    assert companion["user_data"]["lsp"]["data"]["companion"]
    assert [entry[:2] for entry in nvim.quickfix("Claimant claims") if entry[0]] == [("catalogue.py", 6)]
    line = companion["lnum"] + 1
    assert 'the claim "SQL injection"' in previewed(nvim, f"{line}Claimant gather")
    nvim.run(f"{line}Claimant reject Only staff reach it")
    nvim.until(lambda: not nvim.diagnostics())
    [verdict] = shop.root.glob("ctx/verdicts/*.json")
    assert "Only staff reach it" in verdict.read_text()


@in_both_versions
def test_the_status_line_and_the_pins_show_what_the_prompt_costs(nvim, shop):
    collect_too_much(shop.write({"claimant.toml": f"token_budget = {BUDGET}\n"}))
    cost = shop.run("flow.assemble", dry_run=True).tokens
    nvim.until(
        lambda: nvim.statusline() == f"Claimant: 1 claim · first · 2 pins · 1 left out · {cost}/1.5k tokens"
    )
    kept, left_out = (text for _, _, text in nvim.quickfix("Claimant evidence"))
    assert re.search(r"The source .* \(\d+ tokens\)", kept) and re.search(
        r"The detail .* \(left out: ", left_out
    )
    assert f"the prompt takes {cost} of {BUDGET} tokens" in nvim.list_title()

    shop.write({"claimant.toml": "token_budget = 5\n"})
    nvim.until(lambda: re.search(r"1 left out · \d{3}/5 tokens", nvim.statusline()))

    shop.write({"ctx/evidence/900_broken.evidence.md": "---\nevidence_id: [\n---\n"})
    nvim.until(lambda: nvim.statusline() == "Claimant: 1 claim · first · 2 pins · cannot assemble")
    nvim.quickfix("Claimant evidence")
    assert "900_broken.evidence.md" in nvim.list_title()
