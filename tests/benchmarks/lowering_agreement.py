"""Holds the lowering to `ast`, checks its SSA, and times it beside `ast.parse`.

    python -m tests.benchmarks.lowering_agreement [CHECKOUT]

Without a checkout it reads the running interpreter's standard library.
"""

import gc
import sys
import sysconfig
import time
import warnings
from ast import parse
from pathlib import Path

from lsp_server.engine.languages.python.lowering import lower
from lsp_server.workspace.text import NotText, decode
from tests.engine.languages.python.agreement import disagreements, parsed
from tests.engine.validity import assert_valid


def timed(function, text):
    gc.disable()
    start = time.process_time()
    result = function(text)
    seconds = time.process_time() - start
    gc.enable()
    return result, seconds


def main(root):
    warnings.simplefilter("ignore")
    files = lines = skipped = wrong = ours = theirs = 0
    for path in sorted(root.rglob("*.py")):
        if "site-packages" in path.relative_to(root).parts:
            continue
        try:
            text = decode(path.read_bytes(), path.name)
            parsed(text)
        except (NotText, SyntaxError, ValueError):
            skipped += 1
            continue
        module, seconds = timed(lower, text)
        files, lines, ours = files + 1, lines + text.count("\n"), ours + seconds
        theirs += timed(parse, text)[1]
        faults = disagreements(text, module)
        try:
            assert_valid(module)
        except AssertionError as error:
            faults.insert(0, f"invalid IR: {error}")
        wrong += bool(faults)
        for fault in faults[:3]:
            print(f"{path.relative_to(root)}: {fault[:200]}")
    print(f"{files - wrong} of {files} files agree ({lines} lines; CPython rejects {skipped} more)")
    print(f"lowering took {ours:.1f} s of CPU, {ours / theirs:.1f} times ast.parse")
    return wrong


if __name__ == "__main__":
    sys.exit(bool(main(Path(sys.argv[1] if len(sys.argv) > 1 else sysconfig.get_path("stdlib")))))
