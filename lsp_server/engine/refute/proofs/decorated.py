"""A sink that is used as a decorator, as in `@mark_safe`, is given each result of the function."""

from lsp_server.engine import ir
from lsp_server.engine.facts import SafeValue
from lsp_server.engine.ir import Op
from lsp_server.engine.refute.proofs import contexts
from lsp_server.engine.refute.proofs.calls import Calls
from lsp_server.engine.refute.proofs.domain import Unknown
from lsp_server.engine.refute.proofs.naming import library_name
from lsp_server.engine.refute.proofs.parts import Parts
from lsp_server.engine.refute.proofs.prover import Prover
from lsp_server.engine.refute.proofs.rows import safe_sink
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Unit


def examine_decorator(
    prover: Prover, unit: Unit, body: ir.Function, near: list[int]
) -> list[SafeValue] | Unknown | None:
    """The results, if all are safe. None unless the instructions `near` are just such a decorator."""
    code = body.instructions
    if not near or (decoration := code[near[-1]]).op is not Op.DECORATE:
        return None
    name = library_name(references(prover.program, unit, body).get(decoration.args[0]))
    row, definition = safe_sink(prover.template.id, name), code[decoration.args[1]]
    if not (row and row.decorates) or any(code[n].op not in (Op.GLOBAL, Op.ATTRIBUTE) for n in near[:-1]):
        return None
    if definition.op is not Op.FUNCTION:
        return Unknown("another decorator gives the value")
    run = prover.run(function := unit._replace(name=definition.name))
    if isinstance(run, Unknown):
        return run
    if run.body.is_generator or run.body.is_async:
        return Unknown(f"what {function.short_name}() gives is not followed")
    returns = [n for n, one in enumerate(run.body.instructions) if one.op is Op.RETURN and n in run.seen]
    for index in returns:
        for reason in contexts.obstacles(prover.program, function, row, {0: run.seen[index][0]}):
            return Unknown(reason)
    return Parts(prover.program, run, Calls(prover, function, run.body)).of((n, 0) for n in returns)
