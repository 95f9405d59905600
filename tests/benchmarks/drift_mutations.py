"""Seeded edits to files of any language, where the truth is known because the edit made it."""

import random
import re

from tests.benchmarks.drift_cases import Case

KINDS = ("shifted", "re-indented", "edited inside", "identifier renamed", "to another file", "deleted")


def mutations(texts, seed, count):
    """Yields the new texts and one case each time. Twins are left to the histories."""
    rng, paths, made = random.Random(seed), sorted(texts), 0
    flattened = "\n".join(
        line.strip() for text in texts.values() for line in text.split("\n") if line.strip()
    )
    for _ in range(count * 50):
        path, kind = rng.choice(paths), KINDS[made % len(KINDS)]
        lines, size = texts[path].split("\n"), rng.randint(4, 14)
        start = rng.randrange(max(len(lines) - size, 1))
        span = lines[start : start + size]
        solid = [line.strip() for line in span if line.strip()]
        if (
            len(solid) < 4
            or not (span[0].strip() and span[-1].strip())
            or flattened.count("\n".join(solid)) > 1
        ):
            continue
        filler = [line for line in texts[rng.choice(paths)].split("\n") if line.strip() not in solid]
        other = rng.choice([p for p in paths if p.rpartition(".")[2] == path.rpartition(".")[2]])
        if len(filler) < 10 or (kind == "to another file" and other == path):
            continue
        comments = [f"// note {rng.random()}" for _ in range(rng.randint(1, 9))]
        above, below, new = lines[:start], lines[start + size :], dict(texts)
        above[(at := rng.randint(0, len(above))) : at] = comments
        span, home = _edited(kind, span, filler, rng), path
        if kind in ("to another file", "deleted"):
            new[path] = "\n".join([*above, *below])
            home, above, below = other, texts[other].split("\n"), []
        if kind != "deleted":
            new[home] = "\n".join([*above, *span, *below])
        expected = None if kind == "deleted" else (home, len(above) + 1, len(above) + len(span))
        yield new, Case(kind, (path, start + 1, start + size), expected, 1)
        if (made := made + 1) == count:
            return


def _edited(kind, span, filler, rng):
    if kind == "re-indented":
        return [line and f"\t{line}" for line in span]
    if kind == "edited inside":
        at = rng.randrange(1, len(span) - 1)
        return [*span[:at], *rng.sample(filler, rng.randint(1, 3)), *span[at + 1 :]]
    if kind == "identifier renamed" and (words := re.findall(r"[A-Za-z_]\w{3,}", "\n".join(span))):
        word = rng.choice(words)
        return [re.sub(rf"\b{word}\b", "renamedThing", line) for line in span]
    return span
