"""What stands in place of a secret, and matching text that has such places."""

import re
from collections.abc import Sequence

MASK = "********"
"""The same for every secret, so that it does not give a length."""

MASKS = re.compile(r"\*{8,}")


def gaps_in(pieces: Sequence[str], line: str) -> list[str] | None:
    """What stands between these pieces in the line. None unless it is they, with something in each gap."""
    if len(pieces) == 1:
        return [] if line == pieces[0] else None
    if not (line.startswith(pieces[0]) and line.endswith(pieces[-1])):
        return None
    gaps, position, end = [], len(pieces[0]), len(line) - len(pieces[-1])
    for piece in pieces[1:-1]:
        if (found := line.find(piece, position + 1)) < 0:
            return None
        gaps.append(line[position:found])
        position = found + len(piece)
    gaps.append(line[position:end])
    return gaps if position < end and not any(map(_leaves_its_quotes, pieces, gaps)) else None


def _leaves_its_quotes(before: str, gap: str) -> bool:
    """Then it is no other secret, but other code."""
    quote = before[-3:] if before.endswith(('"""', "'''")) else before[-1:]
    return quote[:1] in ("'", '"', "`") and quote in re.sub(r"\\.", "", gap)
