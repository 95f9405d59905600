"""Install Claimant as a user would, outside the checkout and with no extras, and run the whole loop.

Each Python gets two installations: one from a wheel, and one from the git URL of the last commit.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

_PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")
_OPEN_IN_AN_EDITOR = """
import sys
sys.path.append(sys.argv[1])
from pathlib import Path
from scripted_editor import ScriptedEditor
with ScriptedEditor(Path.cwd()) as editor:
    editor.start()
    editor.open("shop/catalogue.py")
    editor.claims()
    print(*(found["code"] for found in editor.diagnostics[editor.uri("shop/catalogue.py")]))
"""
_PING = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", default=[sys.executable], metavar="PYTHON")
    parser.add_argument("--newest", action="store_true", help="take the newest dependencies, not the pins")
    options = parser.parse_args()
    pins = [] if options.newest else ["--constraint", CHECKOUT / "constraints.txt"]
    with tempfile.TemporaryDirectory(prefix="claimant-release-") as folder:
        scratch = Path(folder).resolve()
        run(scratch, sys.executable, *_PIP, "wheel", "--no-deps", CHECKOUT)
        sources = {"a wheel": next(scratch.glob("*.whl")), "a git URL": f"git+{CHECKOUT.as_uri()}"}
        for index, python in enumerate(options.pythons):
            run(scratch, python, "-m", "venv", f"venv{index}")
            programs = scratch / f"venv{index}" / ("Scripts" if os.name == "nt" else "bin")
            for kind, source in sources.items():
                run(scratch, programs / "python", *_PIP, "install", *pins, source)
                run_the_loop(programs, Path(tempfile.mkdtemp(dir=scratch)))
                run(scratch, programs / "python", *_PIP, "uninstall", "--yes", "claimant")
                print(f"{run(scratch, python, '--version').strip()}, from {kind}: the loop runs.", flush=True)


def run_the_loop(programs: Path, scratch: Path) -> None:
    shop = Path(shutil.copytree(CHECKOUT / "examples/shop", scratch / "shop"))
    # The example asks for Ruff, which is no dependency.
    (shop / "claimant.toml").write_text("")
    for name in [name for name in os.environ if name.startswith(("CLAIMANT_", "PYTHONPATH"))]:
        del os.environ[name]
    os.environ["CLAIMANT_HOME"] = str(scratch / "home")
    claimant = programs / "claimant"

    run(shop, claimant, "doctor")
    claims = json.loads(run(shop, claimant, "check", "--format", "json", status=1))["claims"]
    (claim,) = (claim for claim in claims if not claim["suppressed"])
    require(claim["type"] == "sql_injection" and claim["advice"]["matched_policy_id"], f"check gave {claim}")
    require("codeFlows" in run(shop, claimant, "check", "--format", "sarif", status=1), "SARIF has no path")
    shown = run(shop, programs / "python", "-P", "-c", _OPEN_IN_AN_EDITOR, CHECKOUT / "examples")
    require(shown.split() == ["sql_injection"], f"the server showed {shown!r}")

    # Now the run cannot be recalled whole, so the other files are read back from the cache.
    (shop / "shop/new.py").write_text("LIMIT = 10\n")
    again = json.loads(run(shop, claimant, "check", "--format", "json", status=1))["claims"]
    require(again == claims, f"check from the cache gave {again}")

    line = claim["location"]["start_line"]
    run(
        shop,
        claimant,
        "evidence",
        "add",
        f"shop/catalogue.py::{line},{line}",
        "--why",
        "The query runs here.",
    )
    run(shop, claimant, "flow", "assemble", "--no-sign")
    require(
        "The query runs here." in (shop / "build/prompt.mdctx").read_text("utf-8"),
        "no evidence in the prompt",
    )
    run(shop, claimant, "verify", "build/bundle.json", "--fresh")
    run(shop, claimant, "evidence", "suggest", "100")
    run(shop, claimant, "feedback", "reject", claim["id"], "--why", "Only staff reach it.")
    run(shop, claimant, "check")
    run(shop, claimant, "report", "--format", "html")
    run(shop, programs / "python", "-P", "-c", "from lsp_server import api; api.run('evidence.list')")
    served = run(shop, claimant, "mcp", feed=_PING)
    require(json.loads(served) == {"jsonrpc": "2.0", "id": 1, "result": {}}, f"MCP gave {served}")
    # What needs an extra must say so, and not crash.
    refusal = json.loads(run(shop, claimant, "serve", "--format", "json", status=2))
    require(refusal["error_code"] == "UNAVAILABLE", f"serve without its extra gave {refusal}")


def run(folder: Path, *command: object, status: int = 0, feed: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, input=feed, capture_output=True, encoding="utf-8", timeout=900)
    require(done.returncode == status, f"{words} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"The release check failed: {problem}")


if __name__ == "__main__":
    main()
