"""All that is known about who uses a symbol, whichever kind it is."""

from dataclasses import dataclass

from lsp_server.edits.change import Change
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.members import Family, find_member_uses
from lsp_server.edits.mentions import Holds, Mention, computed_lookups, find_mentions, note_other_files
from lsp_server.edits.uses import Carriers, Uses, find_uses, find_uses_by_any_name


@dataclass(frozen=True)
class Survey:
    uses: Uses
    mentions: list[Mention]
    family: Family | None


def survey(codebase: Codebase, symbol: Symbol, change: Change, *, by_any_name: bool) -> Survey:
    """Notes in `change` the uses that no edit can follow."""
    family = Family(codebase, symbol) if symbol.scope.is_class else None
    holds: Holds
    if family:
        uses, holds = find_member_uses(codebase, family, change), family.holds
        homes = {unit.path for unit in family.relatives}
        change.breaking += [symbol.source.remark(symbol.bindings[0], why) for why in family.outside_callers()]
    else:
        uses = (find_uses_by_any_name if by_any_name else find_uses)(codebase, symbol, change)
        holds, homes = Carriers(codebase, symbol).holds, {one.source.path for one in uses.symbols}
    if family or symbol.scope.parent is None:
        note_other_files(codebase, symbol, change)
        for remark, is_likely in computed_lookups(codebase, symbol, homes):
            change.unknowns.append(remark)
            change.breaking += [remark] * is_likely
        if not symbol.name.startswith("_"):
            change.assumptions.append(f"No code outside the workspace uses `{symbol.name}`.")
    return Survey(uses, find_mentions(codebase, symbol, uses, holds), family)
