"""What the calls of one function are, for a proof about one claim type."""

import re
from collections.abc import Iterator

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.refute.proofs import contexts
from lsp_server.engine.refute.proofs.connections import connection_of
from lsp_server.engine.refute.proofs.naming import library_name
from lsp_server.engine.refute.proofs.prover import Prover
from lsp_server.engine.refute.proofs.rows import allow_lists, is_named_in_full
from lsp_server.engine.refute.proofs.run import FunctionRun
from lsp_server.engine.refute.proofs.uses import defines_member, patching
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Unit

_SHOWS_TEXT = re.compile(r"print|[A-Z]\w*(Error|Warning)|Exception|warnings\.warn")
_LOGS = ("debug", "info", "warning", "error", "exception", "critical")


class Calls:
    def __init__(self, prover: Prover, unit: Unit, body: ir.Function) -> None:
        self._program, self._unit, self._code = prover.program, unit, body.instructions
        self._kind = prover.program.library.kinds[prover.template.id]
        self._meanings = references(prover.program, unit, body)

    def sink(self, index: int) -> Behaviour | None:
        behaviour = self._behaviour(index)
        if behaviour and any(bit == self._kind.bit for _, bit in behaviour.sinks):
            return behaviour
        call = self._code[index]
        if call.op not in CALLS:
            return None
        name = f"{maker}().{call.name}" if (maker := self._connection(index)) else self._name(index)
        return Behaviour(name) if is_named_in_full(self._kind.template.id, name) else None

    def builds_text(self, index: int) -> bool:
        one = self._code[index]
        if one.op in CALLS:
            return one.name in ("format", "replace", "join") or self._name(index) == "sqlalchemy.text"
        return one.op in (Op.CONCAT, Op.FORMAT) or (one.op is Op.BINARY and one.name[0] in "+%")

    def gives_output(self, index: int) -> bool:
        """Whether the sink only wraps its text, as markup or as a response, to which more can be added."""
        row = contexts.row_for(self._kind, sink) if (sink := self.sink(index)) else None
        return bool(row and row.context in ("html", "html_fragment", "link"))

    def unmarks(self, index: int, sink: int) -> bool:
        """Whether it makes a plain string again of what that sink has marked as safe."""
        call = self._code[index]
        is_plain = (
            call.op is Op.METHOD
            and call.args == (sink,)
            and call.name in allow_lists().html.unmarking_methods
        )
        return is_plain and self._name(sink) == "markupsafe.Markup"

    def text_operands(self, index: int) -> list[tuple[int, int]]:
        """Of a sink: the call, with the position of each operand that its proof is about."""
        row = contexts.row_for(self._kind, sink) if (sink := self.sink(index)) else None
        keys = self._keys(index)
        return [(index, keys.index(key) + 1) for key in (contexts.texts_among(row, keys) if row else ())]

    def reads_locals(self) -> bool:
        return any(library_name(meaning) in ("locals", "vars") for meaning in self._meanings.values())

    def makes_parser(self, index: int) -> bool:
        behaviour = self._behaviour(index)
        return bool(behaviour and behaviour.call and behaviour.call.keeps) and self._kind.template.id == "xxe"

    def obstacles(self, run: FunctionRun, index: int) -> Iterator[str]:
        """Of a sink that the run can come to."""
        sink = self.sink(index)
        assert sink is not None
        if row := contexts.row_for(self._kind, sink):
            given = dict(zip(self._keys(index), run.seen[index][1:], strict=True))
            yield from contexts.obstacles(self._program, self._unit, row, given)
            name = sink.name.rpartition(".")[2]
            is_anyones = sink.guessed and not self._connection(index)
            if is_anyones and defines_member(self._program, name, self._unit.path):
                yield f"the workspace has its own `{name}`, which may do more with its arguments"
        else:
            yield f"no proof covers {sink.name.removeprefix(UNRESOLVED + '.')}()"

    def ends(self, index: int, texts: set[int]) -> bool:
        """Whether an instruction only shows these texts, or runs them as they are."""
        sink = self.sink(index)
        if not (sink and (row := contexts.row_for(self._kind, sink))):
            return self.shows(index)
        receiver, *arguments = self._code[index].args
        keys = [key for key, held in zip(self._keys(index), arguments, strict=True) if held in texts]
        return receiver not in texts and contexts.texts_among(row, keys) == keys

    def shows(self, index: int) -> bool:
        """Whether it prints or logs its arguments, or makes an error of them."""
        call = self._code[index]
        if call.op is Op.METHOD and call.name in _LOGS:
            return not defines_member(self._program, call.name, self._unit.path)
        is_elsewhere = "file" in call.labels
        return call.op in CALLS and not is_elsewhere and bool(_SHOWS_TEXT.fullmatch(self._name(index)))

    def prints(self, index: int) -> bool:
        return self._code[index].op in CALLS and self._name(index) == "print"

    def _connection(self, index: int) -> str:
        """The library function whose own object has this method."""
        call, path = self._code[index], self._unit.path
        maker = connection_of(self._program, self._unit, call.args[0]) if call.op is Op.METHOD else ""
        members = (maker, call.name, "cursor", "cursor_factory", "cursorclass") if maker else ()
        return "" if any(patching(self._program, member, path) for member in members) else maker

    def _keys(self, index: int) -> list[int | str]:
        return [label or position for position, label in enumerate(self._code[index].labels)]

    def _behaviour(self, index: int) -> Behaviour | None:
        return self._program.library.behaviour(self._name(index)) if self._code[index].op in CALLS else None

    def _name(self, index: int) -> str:
        call = self._code[index]
        meaning = self._meanings.get(index if call.op is Op.METHOD else call.args[0])
        return library_name(meaning) if meaning else f"{UNRESOLVED}.{call.name}"
