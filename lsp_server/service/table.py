"""The operation table: the rows in the `operations` module of each package of the service."""

import difflib
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.operation import FrontEnd, Operation


@cache
def operations() -> Mapping[str, Operation]:
    areas = sorted(rows.parent.name for rows in Path(__file__).parent.glob("*/operations.py"))
    modules = [import_module(f"{__package__}.{area}.operations") for area in areas]
    return {operation.name: operation for module in modules for operation in module.OPERATIONS}


def offered_by(front_end: FrontEnd) -> list[Operation]:
    return [operation for operation in operations().values() if front_end in operation.front_ends]


def operation_named(name: str) -> Operation:
    if found := operations().get(name):
        return found
    near = difflib.get_close_matches(name, operations(), n=3, cutoff=0)
    raise ClaimantError(f"There is no operation {name}.", f"Try {', '.join(near)}.", code=ErrorCode.NOT_FOUND)
