"""What the reference pages share."""

import re
from collections.abc import Iterable, Sequence

GENERATED = "<!-- Written by `make generate`. Change the source, not this page. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def page(*blocks: str) -> str:
    return "\n\n".join(block.strip() for block in (GENERATED, *blocks) if block.strip()) + "\n"


def _cell(text: str) -> str:
    return re.sub(r"\s+", " ", text).replace("|", "\\|")
