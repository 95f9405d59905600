"""Holds the shipped rows to the libraries that they describe.

    python -m tests.benchmarks.library_rows

It imports every library that a row names and that is installed, so give it an environment of its own. It
prints each sink that an argument's keyword or position would get past, and each public spelling of a
name, such as the module that defines it, that has no rows. It exits 1 if there is one. Names that a
library no longer has are listed with --absent: rows also serve its older versions.
"""

import argparse
import inspect
import pkgutil
import sys
import warnings
from collections import defaultdict
from functools import cache, reduce

from lsp_server.engine.facts import Options
from lsp_server.engine.models.catalogue import library_for
from lsp_server.engine.models.loading import choices, shipped_libraries, spelled_out


@cache
def real(name):
    try:
        return pkgutil.resolve_name(name)
    except Exception:  # An import runs a library's code, which may raise anything.
        return None


def parameters_of(name):
    try:
        found = list(inspect.signature(real(name)).parameters.values())
    except (TypeError, ValueError):
        return []
    return found[1:] if found and found[0].name == "self" else found


def ways_past(name, sinks):
    arguments = {one for sink in sinks for one in choices(sink.argument)}
    for position, parameter in enumerate(parameters_of(name)):
        ways = {position, parameter.name}
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and len(ways & arguments) == 1:
            yield f"{name}: `{parameter.name}` at {position} is a sink only as {(ways & arguments).pop()!r}"


def other_spelling(library, name):
    found = real(name)
    if not (inspect.isclass(found) or inspect.isfunction(found)):
        return None
    parts = [*found.__module__.split("."), *found.__qualname__.split(".")]
    is_public = not any(part.startswith(("_", "<")) for part in parts)
    is_same = parts[0] == name.partition(".")[0] and parts[-1] == name.rpartition(".")[2]
    spelling = reduce(library.member, parts, "")
    is_inherited = inspect.isfunction(found) and parts[-2][:1].isupper() and parts[-2] not in name.split(".")
    is_known = spelling == name or library.behaviour(spelling) is not None
    return spelling if is_public and is_same and not (is_inherited or is_known) else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--absent", action="store_true")
    options, library = parser.parse_args(), library_for(Options())
    warnings.simplefilter("ignore")
    if configuration := real("django.conf"):
        configuration.settings.configure()
    templates = [kind.template for kind in library.kinds.values()]
    names, sinks = set(), defaultdict(list)
    for template in templates:
        for row in (*template.sink, *template.sanitizer, *template.condition, *template.pattern):
            names.update(spelled_out(row.call))
        for sink in template.sink:
            for name in spelled_out(sink.call):
                sinks[name, template.id].append(sink)
    for file in shipped_libraries():
        for row in (*file.source, *file.sanitizer, *file.condition, *file.entry):
            names.update(spelled_out(row.call), spelled_out(getattr(row, "base", [])))
    names = sorted(name for name in names if "*" not in name and "(" not in name)
    installed = [name for name in names if real(name.partition(".")[0])]
    faults = [
        fault for (name, _), rows in sinks.items() if "*" not in name for fault in ways_past(name, rows)
    ]
    faults += [
        f"{name}: no rows as {other}" for name in installed if (other := other_spelling(library, name))
    ]
    absent = [name for name in installed if real(name) is None]
    print(*faults, *(absent if options.absent else ()), sep="\n")
    print(f"{len(installed) - len(absent)} of {len(names)} names were found; {len(faults)} faults")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
