"""Lets the calls of a function share one summary, whichever inputs and records each of them passes.

The arguments get symbols in place of those names, and the summary gets the names back.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from lsp_server.engine.access.execution.summaries import Operation, Summary
from lsp_server.engine.access.execution.values import Function, Items, Selection, Value
from lsp_server.engine.resolve.routes.values import Object
from lsp_server.engine.resolve.symbols import Atom, Unit


class Symbols:
    def __init__(self, depth: int) -> None:
        # What a closure has captured keeps the symbols of the calls further out.
        self._scope = Unit("", f"#{depth}")
        self._inputs: dict[str, frozenset[str]] = {}
        self._selections: list[Selection] = []
        self._records: dict[Selection, frozenset[Selection]] = {}

    def abstract(self, value: Value) -> Value:
        if not (value.inputs or value.records):
            return value
        atoms = tuple([self._abstract_atom(one) for one in value.atoms])
        records = frozenset(one for one in atoms if type(one) is Selection)
        if any(type(one) is Object for one in atoms):
            # A form is asked for its record.
            records = frozenset(map(self._symbol_for, sorted(value.records)))
        elif others := value.records.difference(value.atoms):
            symbol = Selection(self._scope, (self._scope, -1 - len(self._records)))
            self._records[symbol] = others
            records |= {symbol}
        return replace(value, atoms=atoms, inputs=self._name(value.inputs), records=records)

    def concrete(self, summary: Summary) -> Summary:
        if not (self._inputs or self._selections or self._records):
            return summary
        return replace(
            summary,
            value=self._value(summary.value),
            operations=tuple(
                [(each, on) for one, on in summary.operations for each in self._operations(one)]
            ),
            tied=tuple(
                [(each, at) for name, at in summary.tied for each in sorted(self._inputs.get(name, [name]))]
            ),
            tested=self._names(summary.tested),
            known=tuple([(name, self._value(one)) for name, one in summary.known]),
        )

    def _abstract_atom(self, atom: Atom) -> Atom:
        if type(atom) is Items:
            return Items(tuple(map(self.abstract, atom.values)))
        return self._symbol_for(atom) if type(atom) is Selection else atom

    def _name(self, inputs: frozenset[str]) -> frozenset[str]:
        if not inputs:
            return inputs
        symbol = f"{self._scope.name}.{len(self._inputs)}"
        self._inputs[symbol] = inputs
        return frozenset([symbol])

    def _symbol_for(self, records: Selection) -> Selection:
        self._selections.append(records)
        place = self._scope, len(self._selections) - 1
        return replace(records, place=place, keys=self._name(records.keys), columns=frozenset())

    def _names(self, inputs: frozenset[str]) -> frozenset[str]:
        return (
            frozenset([each for one in inputs for each in self._inputs.get(one, [one])]) if inputs else inputs
        )

    def _selection(self, records: Selection) -> Selection:
        if records.place[0] != self._scope:
            return replace(records, keys=self._names(records.keys)) if records.keys else records
        given = self._selections[records.place[1]]
        return replace(
            records,
            place=given.place,
            keys=self._names(records.keys),
            columns=records.columns | given.columns,
        )

    def _each(self, records: Selection) -> list[Selection]:
        return sorted(self._records[records]) if records in self._records else [self._selection(records)]

    def _operations(self, operation: Operation) -> list[Operation]:
        if operation.selection is None:
            return [operation]
        return [operation._replace(selection=one) for one in self._each(operation.selection)]

    def _value(self, value: Value) -> Value:
        if not (value.inputs or value.records or value.atoms):
            return value
        records = frozenset([each for one in value.records for each in self._each(one)])
        atoms = tuple([each for one in value.atoms for each in self._atoms(one)])
        return replace(value, atoms=atoms, inputs=self._names(value.inputs), records=records)

    def _atoms(self, atom: Atom) -> Sequence[Atom]:
        if type(atom) is Selection:
            return self._each(atom)
        if type(atom) is Items:
            return [Items(tuple(map(self._value, atom.values)))]
        if type(atom) is Function:
            receiver = atom.receiver and self._value(atom.receiver)
            return [replace(atom, cells=tuple(map(self._value, atom.cells)), receiver=receiver)]
        return [atom]
