"""Places where a request chooses which fields of a stored record are set."""

from collections.abc import Iterator, Sequence

from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route, model_in
from lsp_server.engine.access.execution.summaries import Operation
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.program import Program, functions_of

_MOST_NAMED = 3


def mass_assignments(program: Program, routes: Sequence[Route]) -> Iterator[AccessClaim]:
    for route in routes:
        for operation in (one for one in route.operations if one.verb == "assigns"):
            yield _claim(program, route, operation)


def _claim(program: Program, route: Route, operation: Operation) -> AccessClaim:
    records, grounds = operation.selection, []
    model = model_in(program, operation)
    subject = (
        f"the {records.model.short_name}" if records else "the caller" if operation.is_own else "a record"
    )
    message = f"the request chooses which fields of {subject} are set"
    if operation.fields:
        message += f", among them {', '.join(sorted(operation.fields))}"
    elif named := model.sensitive[:_MOST_NAMED] if model else ():
        message += f", among them {', '.join(name for name, _ in named)}"
        grounds = [Note(place, f"{name} can be set") for name, place in named]
    # An administrator is often meant to set any field.
    is_firm = (
        bool(operation.is_own or grounds or operation.fields or (model and model.is_user))
        and route.exposure is not Exposure.PRIVILEGED
    )
    path = (Note(route.facts.place, f"{route.label} takes the fields"), Note(operation.place, "sets them"))
    may_be_checked = operation.is_filtered or _is_each_named(program, route, operation)
    basis = Basis.INFERRED if is_firm and not may_be_checked else Basis.HEURISTIC
    return AccessClaim("mass_assignment", basis, operation.place, message, route, tuple(grounds), path)


def _is_each_named(program: Program, route: Route, operation: Operation) -> bool:
    """A view that spells out each privilege field of its schema is likely to decide who may set it."""
    owner = route.endpoint.view_class or route.endpoint.handler
    functions = functions_of(program, owner.path) if owner else {}
    bodies = [body for key, body in functions.items() if owner and owner.name in (key, body.parent)]
    texts = {one.value for body in bodies for one in body.instructions if one.op is Op.CONSTANT}
    return bool(operation.fields) and texts.issuperset(operation.fields)
