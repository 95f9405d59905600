"""Routes in real VS Code."""

import json
import re

from playwright.sync_api import expect

from tests.claims.routes.samples import app, route
from tests.editors.vscode import started
from tests.frontends.lsp.route_samples import NOTES, ORDERS, SHOP, flask_app, line_of

MARKUP = "/$(bug)/[link](command:workbench.action.closeWindow)"


def lens(code, text):
    # A lens is drawn with no-break spaces.
    return code.page.locator(
        ".codelens-decoration a", has_text=re.compile(r"\s".join(map(re.escape, text.split())))
    )


def expect_line(code, text, part):
    expect(code.status_bar).to_contain_text(f"Ln {line_of(text, part)},")


def test_the_routes_view_and_the_lenses(extensions, home, project):
    project.write(SHOP)
    with started(extensions, home, project.root) as code:
        code.open("orders.py")
        code.show_side_bar("Routes", "Claims")
        groups = code.rows("Routes", 1)
        expect(groups).to_have_text(
            [re.compile(one) for one in ("Anyone", "Signed in.*1 claim", "Privileged")]
        )
        create = code.row("Routes", "POST /v1/orders")
        create.click()
        expect_line(code, ORDERS, "def create")
        create.locator(".monaco-tl-twistie").click()
        code.row("Routes", "login_required").click()
        expect_line(code, ORDERS, "@login_required")
        claim = code.row("Routes", "Command injection")
        claim.click()
        expect_line(code, ORDERS, "os.system")

        lens(code, "POST /v1/orders · signed in · 1 claim").click()
        expect(code.option("Command injection")).to_be_visible()
        code.option("login_required").click()
        expect_line(code, ORDERS, "@login_required")

        code.press_on(claim, "Reject Claim")
        code.answer("Why", "The address is checked")
        expect(claim).to_have_count(0)
        expect(lens(code, "1 claim")).to_have_count(0)
        code.hide_notifications()

        code.open("orders.py")
        code.select_lines(line_of(ORDERS, "/health"), line_of(ORDERS, "/health"))
        code.paste(f'@app.get("{MARKUP}")\n')
        code.keyboard.press("ControlOrMeta+S")
        expect(code.row("Routes", MARKUP)).to_be_visible()
        expect(lens(code, "bug")).to_be_visible()
        expect(code.page.locator(".codicon-bug:visible")).to_have_count(0)

        code.command("Claimant: Search Routes")
        code.answer("Search the routes", "DELETE https://shop.example/v1/orders/42")
        expect(groups).to_have_text([re.compile("Privileged")])
        expect(code.view("Routes")).to_contain_text("1 of 4 routes")
        code.command("Claimant: Clear Route Search")
        expect(groups).to_have_count(3)
        lens(code, "POST /v1/orders").click()
        code.option("Show in the Routes view").click()
        expect(groups).to_have_text([re.compile("Signed in")])

        project.write({".vscode/settings.json": json.dumps({"claimant.routeLenses": False})})
        expect(lens(code, "/v1/orders")).to_have_count(0)


def test_a_url_finds_its_handler_in_any_folder(extensions, home, project):
    project.write({f"shop/{name}": text for name, text in SHOP.items()} | {"notes/notes.py": NOTES})
    project.write({"shop/claimant.toml": "", "notes/claimant.toml": ""})
    project.write({"both.code-workspace": json.dumps({"folders": [{"path": "shop"}, {"path": "notes"}]})})
    with started(extensions, home, project.root / "both.code-workspace") as code:
        code.show_side_bar("Claims", "Evidence", "Routes")
        expect(code.rows("Routes", 1)).to_have_text(["shop", "notes"])
        for typed, label, text, handler in [
            ("POST /v1/orders", "POST /v1/orders", ORDERS, "def create"),
            ("/notes/7", "DELETE /notes/", NOTES, "def erase"),
            ("https://shop.example:8443/v1/orders/42?x=1&y=*#top", "GET /v1/orders/", ORDERS, "def one"),
            (f"http://localhost/notes/7?state={'x' * 200}", "GET /notes/", NOTES, "def read"),
            ("orders/<int", "DELETE /v1/orders/", ORDERS, "def remove"),
        ]:
            code.symbol(typed, label)
            expect_line(code, text, handler)

        code.command("Claimant: Go to Route")
        expect(code.option("GET /health")).to_be_visible()
        code.quick_input.locator("input[type=text]").fill("DELETE /notes/7")
        expect(code.quick_input.locator(".monaco-list-row:visible")).to_have_count(1)
        expect(code.option("DELETE /notes/")).to_be_visible()
        code.keyboard.press("Enter")
        expect_line(code, NOTES, "def erase")
        lens(code, "DELETE /notes/").click()
        code.option("Insecure direct object reference").click()
        expect(code.page.locator(".monaco-hover:visible")).to_contain_text("Grounds:")


def test_the_view_explains_no_routes_and_unknown_access(extensions, home, project):
    project.write({"tool.py": "print(1)\n"})
    with started(extensions, home, project.root) as code:
        code.open("tool.py")
        code.show_side_bar("Routes")
        expect(code.view("Routes")).to_contain_text("No route was found")
        project.write({"app.py": flask_app("/first")})
        expect(code.row("Routes", "GET /first")).to_be_visible()

        project.write(app(route("report", "unknown")))
        [guard] = project.run("routes").routes[0].guards
        expect(code.row("Routes", "Unknown access")).to_be_visible()
        code.row("Routes", "POST /report").locator(".monaco-tl-twistie").click()
        assert guard.note
        expect(code.row("Routes", "gatekeeper")).to_contain_text(guard.note)
