"""What people read of a verdict."""


def test_changed_code_is_a_warning_that_names_the_pins(shop, cli):
    shop.run("flow.assemble")
    assert shop.run("verify", fresh=True).summary.endswith("The pinned code has not changed.")
    (shop.root / "NOTES.md").unlink()
    shop.write({"db.py": "# Moved down\n" + (shop.root / "db.py").read_text()})
    result = shop.run("verify", fresh=True)
    assert (result.level, result.ok, cli("verify", "--fresh").status) == ("warning", False, 1)
    assert result.summary.startswith(
        "The code of 1 pin has changed since build/bundle.json was assembled: "
        "“The reason for 120” (NOTES.md:1-2)."
    )
    changed, moved = result.page.split("## Pins that moved")
    assert changed.startswith("# The code has changed\n")
    assert "The reason for 120" in changed and "The reason for 100" in moved


def test_many_pins_are_counted_and_their_reasons_stay_text(project):
    project.write({"a.txt": "".join(f"Line {number}\n" for number in range(1, 6))})
    for line in range(1, 6):
        why = f"[Click](command:run) <b>{line}</b> {'word ' * 30}\n# Second line"
        project.run("evidence.add", source=f"a.txt::{line},{line}", why=why)
    project.run("flow.assemble")
    project.write({"a.txt": "Rewritten\n"})
    result = project.run("verify", fresh=True)
    assert (result.summary.count("word…”"), "and 2 more." in result.summary) == (3, True)
    assert result.page.count(r"- **\[Click\](command:run) \<b\>") == 5
    assert "Second line" not in result.page


def test_a_damaged_bundle_is_an_error_whose_page_leads_with_the_fault(shop):
    bundle = shop.root / shop.run("flow.assemble").bundle_path
    intact = shop.run("verify")
    assert (intact.level, intact.page.partition("\n")[0]) == ("ok", "# Intact, but not signed")
    bundle.write_bytes(bundle.read_bytes().replace(b'"title":"Fix the search"', b'"title":"Approve it"'))
    result = shop.run("verify", fresh=True)
    assert (result.level, result.page.partition("\n")[0]) == ("error", "# Verification failed")
    assert "- The task section does not match its digest." in result.page
