"""The whole loop on a copy of the example shop, through the real language server."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from scripted_editor import RequestFailed, ScriptedEditor

CATALOGUE = "shop/catalogue.py"


def main():
    sys.stdout.reconfigure(errors="replace")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shop = shutil.copytree(Path(__file__).with_name("shop"), Path(scratch).resolve() / "shop")
        # Neither the user's settings nor their signing key take part.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CLAIMANT_")}
        environment |= {"CLAIMANT_HOME": str(Path(scratch, "home")), "GIT_CONFIG_GLOBAL": os.devnull}
        with ScriptedEditor(shop, env=environment) as editor:
            editor.start(initializationOptions={"prompts": True})
            text = editor.open(CATALOGUE)
            diagnostic = see_the_claim(editor)
            see_the_refutation(editor)
            pin_evidence(editor, diagnostic)
            bundle = assemble(editor)
            verify(editor, bundle)
            fix(editor, text, diagnostic)
    print("\nThat was a copy of examples/shop. Open the original in your editor to do the same by hand.")


def see_the_claim(editor):
    heading("Open shop/catalogue.py: one claim stands, with its path")
    claims = editor.claims()
    diagnostics = editor.diagnostics.get(editor.uri(CATALOGUE))
    require(diagnostics, f"there is no diagnostic. {' '.join(editor.shown)}")
    claim = next(claim for claim in claims if claim["id"] == diagnostics[0]["data"]["claim_id"])
    print(f"   {claim['type']} ({claim['confidence_basis']}), claimed by {', '.join(claim['claimants'])}")
    for line in diagnostics[0]["message"].splitlines():
        print(f"   {line}")
    for step in claim["paths"][0]:
        show_line(editor, step["file_path"], step["line"], step["note"])
    return diagnostics[0]


def see_the_refutation(editor):
    heading("Ruff also flags shop/reports.py: a proof refutes it, so it is no diagnostic")
    refuted = [
        claim for claim in editor.claims() if (claim["suppression_reason"] or "").startswith("Refuted")
    ]
    require(refuted, f"nothing was refuted. {' '.join(editor.shown)}")
    for claim in refuted:
        place = claim["location"]
        show_line(editor, place["file_path"], place["start_line"], ", ".join(claim["claimants"]))
        print(f"   {claim['suppression_reason']}")


def pin_evidence(editor, diagnostic):
    heading("Pin the claim's path, and a selection with a reason")
    run_action(editor, action(editor, CATALOGUE, diagnostic["range"], "Add claim as evidence"))
    editor.open("shop/database.py")
    selection = {"start": {"line": 3, "character": 0}, "end": {"line": 5, "character": 0}}
    pin = action(editor, "shop/database.py", selection, "Add selection as evidence")
    run_action(editor, pin, answer="The driver is sqlite3, so a placeholder is written ?")
    for file in sorted(editor.root.glob("ctx/evidence/*.evidence.md")):
        print(f"   {file.relative_to(editor.root).as_posix()}")


def assemble(editor):
    heading("Assemble the evidence into a prompt and a sealed bundle")
    result = editor.command("claimant.flow.assemble", {})
    print(f"   {result['summary']}")
    prompt = Path(result["prompt_path"]).read_text("utf-8").splitlines()
    print("", *(f"   | {line}" for line in prompt[:24]), f"   | ... ({len(prompt)} lines in all)", sep="\n")
    return Path(result["bundle_path"])


def verify(editor, bundle):
    heading("Verify the bundle, then change one word in it and verify again")
    verdict = editor.command("claimant.verify", {"bundle": str(bundle)})
    require(verdict["ok"], verdict["summary"])
    print(f"   {verdict['summary']}")
    bundle.write_bytes(bundle.read_bytes().replace(b"sqlite3", b"psycopg", 1))
    verdict = editor.command("claimant.verify", {"bundle": str(bundle)})
    require(not verdict["ok"], "a changed bundle was accepted.")
    print(f"   {verdict['summary']}")


def fix(editor, text, diagnostic):
    quick_fix = action(editor, CATALOGUE, diagnostic["range"], title=None)
    heading(f"Apply the quick fix ({quick_fix['title']}) and save: the claim is gone")
    lines = text.splitlines(keepends=True)
    for edit in reversed(quick_fix["edit"]["changes"][editor.uri(CATALOGUE)]):
        start, end = edit["range"]["start"], edit["range"]["end"]
        before, after = lines[start["line"]][: start["character"]], lines[end["line"]][end["character"] :]
        lines[start["line"] : end["line"] + 1] = [before + edit["newText"] + after]
    editor.save(CATALOGUE, "".join(lines))
    standing = [claim for claim in editor.claims() if not claim["suppressed"]]
    require(not standing, "a claim still stands.")
    show_line(editor, CATALOGUE, diagnostic["range"]["start"]["line"] + 1, "no claim stands")


def action(editor, name, place, title):
    """The code action with that title, or for None the one that edits the code."""
    params = {"textDocument": {"uri": editor.uri(name)}, "range": place, "context": {"diagnostics": []}}
    offered = editor.request("textDocument/codeAction", params)
    found = [one for one in offered if one["title"] == title or (title is None and "edit" in one)]
    require(found, f"{title or 'a quick fix'} is not offered.")
    return found[0]


def run_action(editor, chosen, answer=None):
    name, (argument,) = chosen["command"]["command"], chosen["command"]["arguments"]
    if name == "claimant.prompt":
        (field,) = argument["fields"]
        print(f"   {field['prompt']} > {answer}")
        name, argument = argument["command"], argument["arguments"] | {field["name"]: answer}
    editor.command(name, argument)


def show_line(editor, name, line, note):
    code = (editor.root / name).read_text("utf-8").splitlines()[line - 1].strip()
    print(f"     {name}:{line}  {note}\n         {code}")


def heading(text):
    print(f"\n== {text}")


def require(condition, problem):
    if not condition:
        sys.exit(f"The demo failed: {problem}")


if __name__ == "__main__":
    try:
        main()
    except (RequestFailed, EOFError, TimeoutError) as error:
        sys.exit(f"The demo failed: {error}")
