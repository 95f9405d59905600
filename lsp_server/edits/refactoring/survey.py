"""All that is known about who uses a symbol, whichever kind it is."""

from collections.abc import Iterator
from dataclasses import dataclass

from lsp_server.edits.refactoring.change import Caveat, Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.members import Family, find_member_uses, join_namesakes
from lsp_server.edits.refactoring.mentions import Holds, Mention, find_mentions, note_other_files
from lsp_server.edits.refactoring.reflection import code_in_strings, computed_lookups, listings_of
from lsp_server.edits.refactoring.shadowing import other_meanings
from lsp_server.edits.refactoring.uses import Carriers, Uses, find_uses, find_uses_by_any_name
from lsp_server.engine.api import is_third_party


@dataclass(frozen=True)
class Survey:
    uses: Uses
    mentions: list[Mention]
    family: Family | None


def survey(
    codebase: Codebase, symbol: Symbol, change: Change, *, by_any_name: bool, joins_namesakes: bool = True
) -> Survey:
    """Notes in `change` the uses that no edit can follow."""
    family = Family(codebase, symbol) if symbol.scope.is_class else None
    holds: Holds
    if family:
        change.unknowns += join_namesakes(codebase, family) if joins_namesakes else ()
        uses, holds = find_member_uses(codebase, family, change), family.holds
        homes = {unit.path for unit in family.relatives}
        for reason, is_likely in family.outside_callers(uses):
            (change.breaking if is_likely else change.unknowns).append(
                symbol.source.caveat(symbol.bindings[0], reason)
            )
    else:
        uses = (find_uses_by_any_name if by_any_name else find_uses)(codebase, symbol, change)
        holds, homes = Carriers(codebase, symbol).holds, uses.homes
        uses.rivals += () if symbol.scope.parent else other_meanings(codebase, symbol, uses)
        change.breaking += uses.rivals
    mentions = find_mentions(codebase, symbol, uses, holds)
    if family or symbol.scope.parent is None:
        change.breaking += code_in_strings(codebase, symbol, mentions, homes)
        note_other_files(codebase, symbol, change)
        change.unknowns += () if family else listings_of(codebase, homes)
        change.breaking += _imports_from_above(codebase, symbol)
        for caveat, is_likely in computed_lookups(codebase, symbol, uses, mentions, homes):
            change.unknowns.append(caveat)
            change.breaking += [caveat] * is_likely
        if not symbol.name.startswith("_"):
            change.assumptions.append(f"No code outside the workspace uses `{symbol.name}`.")
    return Survey(uses, mentions, family)


def _imports_from_above(codebase: Codebase, symbol: Symbol) -> Iterator[Caveat]:
    """Where the workspace is only a package's own folder, its absolute imports look like a library's."""
    if "__init__.py" not in codebase.paths:
        return
    inside = {path.partition("/")[0].removesuffix(".py") for path in codebase.paths} | {symbol.name}
    for source in codebase.mentioning(symbol.name, Change()):
        for alias in source.index.imports:
            module = getattr(source.index.parent[alias], "module", None)
            second = f"{module}.{alias.name}".split(".")[1:2] if module else alias.name.split(".")[1:2]
            if inside.intersection(second) and any(map(is_third_party, codebase.imported(source, alias))):
                yield source.caveat(
                    alias, "this import may mean the workspace itself; make its parent the workspace"
                )
