"""Rewrites policy/library/import_paths.toml from the libraries that are installed.

It imports the modules of every library that a row names, so give it an environment of its own. The paths of
a library that is not installed are kept. It exits 1 if an argument's keyword or position gets past a sink.
"""

import argparse
import sys

from scripts.import_paths.alias_file import CHECKOUT, COMMAND, GENERATED, parse, render
from scripts.import_paths.derivation import derive, updated
from scripts.import_paths.named import Named

_OLDEST_PYTHON = (3, 11)


def main() -> int:
    parser = argparse.ArgumentParser(COMMAND, description=__doc__)
    parser.add_argument("packages", nargs="*", help="only these top-level packages")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the file is stale")
    parser.add_argument("--notes", action="store_true", help="list what was not found, or cannot be joined")
    options = parser.parse_args()
    named = Named(CHECKOUT, GENERATED)
    stored = parse(GENERATED.read_text(encoding="utf-8")) if GENERATED.exists() else {}
    packages = set(options.packages) or named.packages
    derived = derive(named, packages)
    aliases = updated(named, stored, derived)
    faults = list(derived.faults)
    if options.check:
        missing, stale = sorted(aliases.keys() - stored), sorted(stored.keys() - aliases)
        faults += [(path, f"it lacks the rows of {aliases[path]}") for path in missing]
        faults += [(path, f"it may no longer stand for {stored[path]}") for path in stale]
        faults = [fault for fault in faults if not _depends_on_python(fault[0], aliases | stored)]
    else:
        GENERATED.write_text(render(aliases), encoding="utf-8", newline="\n")
    notes = [f"not installed: {' '.join(sorted(packages.difference(derived.installed)))}"]
    notes += [f"not found: {name}" for name in derived.absent]
    notes += [f"kept apart: {pair}" for pair in sorted(derived.apart)]
    for line in (*(notes if options.notes else ()), *map(": ".join, faults)):
        print(line)
    functions = f"{len(derived.found):,} of their {len(derived.found) + len(derived.absent):,} functions"
    print(f"{len(aliases):,} import paths; {len(derived.installed)} packages have {functions}")
    print(f"{len(faults)} faults")
    return int(bool(faults))


def _depends_on_python(name: str, aliases: dict[str, str]) -> bool:
    """Each release moves some of the standard library's names, and the oldest one is held to the rows."""
    packages = {one.partition(".")[0] for one in (name, aliases.get(name, name))}
    return sys.version_info[:2] > _OLDEST_PYTHON and not packages.isdisjoint(sys.stdlib_module_names)


if __name__ == "__main__":
    sys.exit(main())
