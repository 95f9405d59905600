"""`make generate` rewrites the derived files, and `make lint` fails when one is stale."""

import argparse
import sys
from pathlib import Path

from lsp_server.claims.advice.files import parse_object
from lsp_server.claims.advice.seal import sealed
from lsp_server.workspace.files import read_text
from scripts.generate.claim_types import claim_type_pages
from scripts.generate.commands import commands_page
from scripts.generate.schemas import schemas
from scripts.generate.settings import settings_page
from scripts.generate.surface import SNAPSHOT, snapshot

CHECKOUT = Path(__file__).resolve().parents[2]


def derived_files() -> dict[Path, str]:
    files = {CHECKOUT / "schemas" / name: text for name, text in schemas().items()}
    files[CHECKOUT / "docs/commands.md"] = commands_page()
    files[CHECKOUT / "docs/settings.md"] = settings_page()
    files |= {CHECKOUT / "docs/claim-types" / name: text for name, text in claim_type_pages().items()}
    files[CHECKOUT / SNAPSHOT] = snapshot(_text_of(CHECKOUT / SNAPSHOT))
    for policy in sorted(CHECKOUT.glob("policy/**/*_advice.json")):
        text = read_text(policy)
        files[policy] = sealed(text, parse_object(text, policy.name))
    return files


def _text_of(file: Path) -> str:
    return file.read_text("utf-8") if file.exists() else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    only_checks = parser.parse_args().check
    files = derived_files()
    stale = [file for file, text in files.items() if _text_of(file) != text]
    stale += [file for file in sorted(CHECKOUT.glob("schemas/*")) if file not in files]
    for file in stale:
        name = file.relative_to(CHECKOUT).as_posix()
        if only_checks:
            print(f"{name} is stale. Run `make generate`.", file=sys.stderr)
        elif file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(files[file], "utf-8", newline="\n")
            print(f"Wrote {name}")
        else:
            file.unlink()
            print(f"Removed {name}")
    return int(only_checks and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
