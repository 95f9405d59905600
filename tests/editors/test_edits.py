"""An edit in each real editor: chosen from the menu, made in two files at once, and undone."""

from playwright.sync_api import expect

from tests.editors import neovim, vscode
from tests.editors.rig import CATALOGUE, VIEWS, program


def pinned_text(project):
    """The file holds the code that was last accepted."""
    [file] = project.root.glob("ctx/evidence/*.evidence.md")
    return file.read_text()


def test_neovim(home, shop):
    shop.run("evidence.add", source=f"{VIEWS}::10,11", why="The source")
    with neovim.started(program("nvim"), home, shop.root) as nvim:
        nvim.edit(CATALOGUE)
        nvim.wait_for_server()
        before = nvim.text()
        nvim.wait_for_analysis()
        nvim.keys("4G0w<Cmd>lua vim.lsp.buf.code_action()<CR>")
        nvim.choose_action("Rename find_products")
        nvim.answer("new name", "lookup")
        nvim.said("changed 2 files")
        assert nvim.text() == before.replace("find_products", "lookup")
        assert "catalogue.lookup(name)" in "".join(nvim.call("getbufline", VIEWS, 1, "$"))
        assert "catalogue.lookup(name)" in pinned_text(shop)
        assert "find_products" in (shop.root / CATALOGUE).read_text()
        renamed = nvim.text()

        nvim.keys("5GVj<Cmd>lua vim.lsp.buf.code_action()<CR>")
        nvim.choose_action("Extract function")
        nvim.answer("name", "query")
        nvim.said("changed 1 file")
        assert "    cursor = query(name)" in nvim.text()
        nvim.keys("<Esc>u")
        nvim.until(lambda: nvim.text() == renamed)

        nvim.wait_for_analysis()
        nvim.keys("4G0w<Cmd>lua vim.lsp.buf.code_action()<CR>")
        nvim.choose_action("Add a parameter")
        nvim.answer("parameter", "limit: int")
        nvim.choose("Go ahead")
        nvim.until(lambda: "def lookup(name, limit: int):" in nvim.text())


def test_vscode(extensions, home, shop):
    shop.run("evidence.add", source=f"{VIEWS}::10,11", why="The source")
    with vscode.started(extensions, home, shop.root) as code:
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        for key in ["ControlOrMeta+Home", *["ArrowDown"] * 3, *["ArrowRight"] * 5]:
            code.keyboard.press(key)
        code.code_action("Rename find_products")
        code.answer("new name", "lookup")
        code.notification("changed 2 files")
        expect(code.document("catalogue.py")).to_contain_text("lookup(name)")
        assert "catalogue.lookup(name)" in pinned_text(shop)

        code.open(CATALOGUE)
        code.keyboard.press("ControlOrMeta+Z")
        expect(code.document("catalogue.py")).to_contain_text("find_products(name)")
        expect(code.status_bar).to_contain_text("1 stale")
        code.open(VIEWS)
        expect(code.document("views.py")).to_contain_text("catalogue.find_products(name)")
