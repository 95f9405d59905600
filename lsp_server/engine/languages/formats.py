"""The fields of a format string."""

import re
from functools import lru_cache
from string import Formatter

PERCENT_FIELD = re.compile(r"%(?:\(([^)]*)\))?[-#0 +]*(\*|\d*)(?:\.(?:\*|\d+))?[hlL]?(.)", re.DOTALL)


@lru_cache(maxsize=4096)
def raw_fields(template: str, style: str) -> tuple[int | str, ...]:
    """The positions and names of the arguments that it shows as they are: not as `repr`, nor as numbers."""
    if style == "percent":
        fields = [field for field in PERCENT_FIELD.finditer(template) if field[3] != "%"]
        return tuple(field[1] or position for position, field in enumerate(fields) if field[3] == "s")
    try:
        parsed = [one[1:] for one in Formatter().parse(template) if one[1] is not None]
    except ValueError:
        return ()
    return tuple(
        (int(name) if name.isdecimal() else name) if name else position
        for position, (name, specification, conversion) in enumerate(parsed)
        if conversion in (None, "s") and not (specification or "").endswith(tuple("bdefgnox%"))
    )
