"""How many made-up secrets are masked, and how much real code is.

    python -m tests.benchmarks.masking [FOLDER...] [--show]

Real code holds next to no secrets outside its tests, so each line that is masked there counts as a mistake.
"""

import argparse
import time
from pathlib import Path

from lsp_server.redaction.files import file_of, hidden
from lsp_server.redaction.masker import Masker
from tests.redaction.forms import FOLDER, SECRETS, cases, filled


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--suffix", default="py")
    parser.add_argument("--show", action="store_true", help="Print each mistake.")
    arguments = parser.parse_args()
    for file in sorted(FOLDER.iterdir()):
        texts = cases(file.name)
        wrong = [text for path, text in texts if is_wrong(path, text)]
        print(f"{file.name}: {len(texts) - len(wrong)} of {len(texts)} right")
        print(*(wrong if arguments.show else ()), sep="", end="")
    for folder in arguments.folders:
        measure(folder, arguments.suffix, arguments.show)


def is_wrong(path, text):
    masked = Masker().lines(filled(text), 1, text.count("\n"), path) + "\n"
    return masked != text if filled(text) == text else any(value in masked for value in SECRETS.values())


def measure(folder, suffix, show):
    lines = masked = seconds = 0
    for file in sorted(folder.rglob(f"*.{suffix}")):
        if {"test", "tests", "idle_test", "site-packages"} & set(file.relative_to(folder).parts):
            continue
        text = file.read_text("utf-8", "replace")
        started = time.process_time()
        shown = hidden(text, file_of(text, file.name).credentials).text
        seconds += time.process_time() - started
        changed = [old for old, new in zip(text.split("\n"), shown.split("\n"), strict=True) if old != new]
        lines, masked = lines + text.count("\n"), masked + len(changed)
        for line in changed[:4] if show else ():
            print(f"{file.name} ({len(changed)}): {line.strip()[:130]}")
    print(f"{folder}: {masked:,} of {lines:,} lines masked, in {seconds:.1f} s")


if __name__ == "__main__":
    main()
