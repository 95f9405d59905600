"""Routes in real Neovim."""

import pytest

from tests.editors.neovim import started
from tests.editors.rig import program
from tests.frontends.lsp.route_samples import ACCESS, NOTES, ORDERS, SHOP, flask_app, line_of

pytestmark = pytest.mark.parametrize("neovim", ["nvim", "nvim-0.11"])

CREATE, GUARD, SINK = (line_of(ORDERS, part) for part in ("def create", "@login_required", "os.system"))
TITLE = "POST /v1/orders · signed in · 1 claim"
DRAWN_LENSES = """
vim.cmd('redraw!')
local drawn = {}
for name, namespace in pairs(vim.api.nvim_get_namespaces()) do
  if name:find('codelens') then
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
      local chunks = mark[4].virt_text or mark[4].virt_lines[1]
      local text = vim.iter(chunks):map(function(chunk) return chunk[1] end):join('')
      table.insert(drawn, { mark[2] + 1, vim.trim(text) })
    end
  end
end
return drawn
"""


@pytest.fixture
def nvim(neovim, home, project):
    with started(program(neovim), home, project.write(SHOP).root) as editor:
        editor.command("set lines=80")
        editor.edit("orders.py")
        editor.wait_for_server()
        yield editor


def lenses(nvim):
    return dict(nvim.lua(DRAWN_LENSES))


def test_routes_are_listed_searched_and_completed(nvim, project):
    listed = nvim.quickfix("Claimant routes")
    assert listed[0] == ("orders.py", line_of(ORDERS, "def health"), "GET /health · anyone")
    assert [line for _, line, _ in listed[1:4]] == [CREATE, GUARD, SINK]
    assert listed[1][2] == TITLE and "login_required" in listed[2][2] and "Command injection" in listed[3][2]
    assert nvim.quickfix("Claimant routes privileged")[0][2].startswith("DELETE /v1/orders/")
    assert nvim.quickfix("Claimant routes user https://shop.example/v1/orders/42?x=%31#top")[0][1:] == (
        line_of(ORDERS, "def one"),
        "GET /v1/orders/<int:number> · signed in",
    )
    nvim.run("Claimant routes anonymous orders/4")
    nvim.said("No route matches, of 4.")
    assert nvim.call("getcompletion", "Claimant routes u", "cmdline") == ["unknown", "user"]
    paths = nvim.call("getcompletion", "Claimant routes POST /v", "cmdline")
    assert paths == ["/v1/orders", "/v1/orders/<int:number>"]
    symbols = nvim.quickfix("lua vim.lsp.buf.workspace_symbol('DELETE /v1/orders/42')")
    assert [line for _, line, _ in symbols] == [line_of(ORDERS, "def remove")]


def test_a_long_list_leads_to_each_route_s_guards_and_claims(nvim, project):
    project.write({"pages.py": flask_app("/a|b", "/%{c}")})
    nvim.until(lambda: len(nvim.quickfix("Claimant routes anonymous")) == 3)
    texts = [text for _, _, text in nvim.quickfix("Claimant routes")]
    assert len(texts) == 6 and "GET /%{c} · anyone" in texts
    nvim.command(f"copen | {texts.index(TITLE) + 1}")
    assert [line for _, line, _ in nvim.quickfix("Claimant route")] == [CREATE, GUARD, SINK]
    assert len(nvim.quickfix("Claimant! routes")) == 10
    assert [line for _, line, _ in nvim.quickfix(f"{CREATE}Claimant route")] == [CREATE, GUARD, SINK]
    nvim.run("1Claimant route")
    nvim.choose("DELETE /v1/orders")
    nvim.until(lambda: nvim.call("getqflist")[0]["lnum"] == line_of(ORDERS, "def remove"))


def test_a_lens_is_shown_run_and_kept_up_to_date(nvim, project):
    nvim.until(lambda: lenses(nvim).get(CREATE) == TITLE)
    nvim.pin("orders.py", CREATE, SINK, "The label")
    nvim.call("cursor", CREATE, 1)
    assert [line for _, line, _ in nvim.quickfix("lua vim.lsp.codelens.run()")] == [CREATE, GUARD, SINK]
    nvim.until(lambda: lenses(nvim).get(CREATE) == TITLE)

    nvim.keys("ggO# one<CR># two<Esc>")
    nvim.until(lambda: lenses(nvim).get(CREATE + 2) == TITLE)
    nvim.call("setline", SINK + 2, "    pass")
    nvim.until(lambda: lenses(nvim).get(CREATE + 2) == "POST /v1/orders · signed in")
    assert len(lenses(nvim)) == 4

    project.write({"access.py": ACCESS.replace("is_admin", "is_authenticated")})
    nvim.until(lambda: lenses(nvim).get(line_of(ORDERS, "def remove") + 2, "").endswith("signed in"))


def test_lenses_can_be_switched_off(neovim, home, project):
    setup = "require('claimant').setup({ lenses = false })"
    with started(program(neovim), home, project.write(SHOP).root, setup) as nvim:
        nvim.edit("orders.py")
        assert nvim.quickfix("Claimant routes POST")[0][2] == TITLE
        asked = """
            local params = { textDocument = vim.lsp.util.make_text_document_params(0) }
            return vim.lsp.get_clients()[1]:request_sync('textDocument/codeLens', params, 60000).result
        """
        assert nvim.lua(asked) == [] and lenses(nvim) == {}


def test_a_claim_s_path_ends_with_its_grounds(nvim, project):
    nvim.edit(project.write({"notes.py": NOTES}).root / "notes.py")
    [claim] = nvim.until(lambda: [one for one in nvim.diagnostics() if one["code"] == "idor"])
    steps = nvim.quickfix(f"{claim['lnum'] + 1}Claimant path")
    assert line_of(NOTES, "author_id=") in [line for _, line, text in steps if text.startswith("Grounds: ")]
