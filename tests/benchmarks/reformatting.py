"""How many statements of real code keep their fingerprint when a formatter rewrites them.

    python -m tests.benchmarks.reformatting FOLDER [--show]

Each file is formatted by Ruff with a narrow line, which adds the most brackets, and with a wide one.
"""

import argparse
import difflib
import subprocess
import sys
from pathlib import Path

from lsp_server.claims.arbitration.canonical import canonical_outline
from lsp_server.redaction.files import file_of, hidden

STYLES = (["--line-length=40"], ["--line-length=200", "--config=format.quote-style='single'"])


def formatted(text, style):
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", *style, "-"]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False).stdout


def statements(text):
    masked = hidden(text, file_of(text, "a.py").credentials).text
    return [f"{each.parent} {' '.join(each.tokens)}" for each in canonical_outline(masked).outline.statements]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="Print each statement that differs.")
    arguments = parser.parse_args()
    total = changed = 0
    for file in sorted(arguments.folder.rglob("*.py")):
        if {"test", "tests", "site-packages"} & set(file.relative_to(arguments.folder).parts):
            continue
        text = file.read_text("utf-8", "replace")
        before = statements(text)
        for after in (statements(new) for style in STYLES if (new := formatted(text, style))):
            total += len(before)
            differing = [line for line in difflib.unified_diff(before, after, n=0) if line[0] in "-+"][2:]
            changed += sum(line[0] == "-" for line in differing)
            for line in differing[:4] if arguments.show else ():
                print(f"{file.name}: {line[:150]!r}")
    print(f"{changed:,} of {total:,} statements changed")


if __name__ == "__main__":
    main()
