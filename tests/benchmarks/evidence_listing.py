"""How long the running server takes to list evidence with its anchors.

    python -m tests.benchmarks.evidence_listing PATH/TO/CHECKOUT [--sizes 1000 10000]

It pins spans in a copy of the checkout, then shifts half of the files, and edits or empties some pins.
The first listing reads every file and finds every pin. Each later one follows an edit to one file.
It exits 1 if a target is missed.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from examples.scripted_editor import ScriptedEditor
from lsp_server.anchors.locator import Locator
from lsp_server.evidence.format.writing import Description, new_document
from lsp_server.evidence.item import FOLDER, Link, new_file_name
from lsp_server.evidence.vocabulary import Relation
from lsp_server.workspace.workspace import Workspace

TARGET_ITEMS, TARGET_SECONDS = 1000, 1.0
# Linear growth keeps the cost of an item level. This allows for noise.
MOST_GROWTH = 1.25
EDITED, REMOVED = 0.05, 0.01


def pin(root, count, rng):
    """Writes the files as `evidence add` does, without a process and a disk flush for each."""
    view = Locator(Workspace(root)).view()
    symbols = [(source.path, symbol) for source in view.relatives("any.py") for symbol in source.symbols]
    symbols = [(path, symbol) for path, symbol in symbols if 3 <= symbol.last_line - symbol.first_line < 40]
    (root / FOLDER).mkdir(parents=True)
    places, names = [], []
    for number in range(count):
        path, symbol = rng.choice(symbols)
        first = rng.choice([symbol.first_line, symbol.header_line + 1])
        anchor = view.capture(path, min(first, symbol.last_line), symbol.last_line)
        evidence_id, uid = str(100 + 10 * number), f"u{rng.getrandbits(48):012x}"
        links = [Link(Relation.RELATES_TO, *rng.choice(names))] if names and rng.random() < 0.3 else []
        about = Description(f"Shows how {symbol.name} works.", tags=["benchmark"])
        text = new_document(evidence_id, uid, anchor, about, links).text
        (root / FOLDER / new_file_name(evidence_id, symbol.name, uid)).write_bytes(text.encode())
        places.append(anchor.place)
        names.append((evidence_id, uid))
    return places


def disturb(root, places, rng):
    by_file = defaultdict(list)
    for place in places:
        by_file[place.file_path].append(place)
    for path, pins in by_file.items():
        lines = (root / path).read_text("utf-8").split("\n")
        for _, first, last in pins:
            if (chance := rng.random()) < REMOVED:
                lines[first - 1 : last] = [""] * (last - first + 1)
            elif chance < REMOVED + EDITED:
                lines[(first + last) // 2] += "  # edited"
        (root / path).write_bytes("\n".join(["# shifted"] * rng.choice([0, 3]) + lines).encode())
    return sorted(by_file)


def time_listing(root, size, repeats):
    """The first listing's seconds, the median of the later ones, and the statuses."""
    rng = random.Random(0)
    places, aside = pin(root, size, rng), root.parent / "aside"
    files = disturb(root, places, rng)
    # Kept out of sight until the server has started, or it would have found every pin before it is asked.
    (root / "ctx").rename(aside)
    # Listing does not use the engine, so there is no need to wait for an index.
    (root / "claimant.toml").write_text('exclude = ["*"]\n')
    seconds = []
    with ScriptedEditor(root, patience=900) as editor:
        editor.start()
        editor.claims()
        time.sleep(2)  # Files this new are read again on every look.
        aside.rename(root / "ctx")
        for _ in range(1 + repeats):
            started = time.perf_counter()
            listed = editor.command("claimant.evidence.list", {})["evidence"]
            seconds.append(time.perf_counter() - started)
            file = root / rng.choice(files)
            file.write_bytes(b"# saved\n" + file.read_bytes())
    assert len(listed) == size
    return seconds[0], median(seconds[1:]), Counter(item["anchor"]["status"] for item in listed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[TARGET_ITEMS, 10 * TARGET_ITEMS])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("items  first (s)  later (s)  pins")
    later = {}
    for size in sorted(options.sizes):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            os.environ["CLAIMANT_HOME"] = str(folder / "home")
            shutil.copytree(
                options.checkout, folder / "code", ignore=shutil.ignore_patterns(".git"), symlinks=True
            )
            first, later[size], statuses = time_listing(folder / "code", size, options.repeats)
        print(
            f"{size:5} {first:10.2f} {later[size]:10.2f} ", ", ".join(f"{n} {s}" for s, n in statuses.items())
        )
    is_slow = later.get(TARGET_ITEMS, 0) >= TARGET_SECONDS
    is_steep = later[max(later)] / max(later) > MOST_GROWTH * later[min(later)] / min(later)
    return int(is_slow or is_steep)


if __name__ == "__main__":
    sys.exit(main())
