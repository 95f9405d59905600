"""What the handlers of Django's and REST framework's generic views do with the view's records."""

from lsp_server.engine.access.execution.forms import open_assignment
from lsp_server.engine.access.execution.frame import FRAMEWORK, Call
from lsp_server.engine.access.execution.interpreter import DEPTH
from lsp_server.engine.access.execution.summaries import Known, Mark, Operation, Summary, Verb
from lsp_server.engine.access.execution.values import UNKNOWN
from lsp_server.engine.access.execution.view_records import call_on_view, filtered_records
from lsp_server.engine.access.execution.worlds import EVERYONE, UNSAFE
from lsp_server.engine.access.guards.verdicts import framework_frame
from lsp_server.engine.access.guards.view_classes import definition_of, view_instance
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.syntax import is_fixed
from lsp_server.engine.resolve.symbols import Class, Unit

_BY_METHOD: dict[str, Verb] = {"GET": "reveals", "PUT": "changes", "PATCH": "changes", "DELETE": "deletes"}
_BY_BASE: dict[str, Verb] = {"UpdateView": "changes", "DeleteView": "deletes"}
_HOOKS = {"changes": ("form_valid", "perform_update"), "deletes": ("form_valid", "perform_destroy")}


def generic_summary(program: Program, endpoint: Endpoint, known: Known) -> Summary:
    view, method = endpoint.view_class, endpoint.methods[0]
    if view is None:
        return Summary()
    bases = [one.rpartition(".")[2] for one in classes.library_bases(program, view)]
    verb = _BY_METHOD.get(method) or next((_BY_BASE[one] for one in bases if one in _BY_BASE), None)
    is_detail = endpoint.path is not None and not is_fixed(endpoint.path)
    is_detail &= not endpoint.library_view.endswith(".list") and not any("ListView" in one for one in bases)
    frame, instance = framework_frame(program, known, DEPTH), view_instance(view)
    found = (
        call_on_view(frame, Call(0, "get_object"), instance)
        if is_detail
        else filtered_records(frame, 0, instance)
    )
    found = found or UNKNOWN
    worlds = EVERYONE if verb == "reveals" else UNSAFE
    operations = [(one, on) for one, on in frame.operations.items() if one.place[0] != FRAMEWORK]
    for records in found.selections if verb else ():
        assert verb
        operations.append((Operation(verb, records, definition_of(program, view), has_input=True), worlds))
    if method in ("POST", "PUT", "PATCH"):
        operations += [(one, UNSAFE) for one in _open_assignments(program, view)]
    # A hook that is overridden may make the check.
    is_overridden = any(classes.member(program, view, one, None) for one in _HOOKS.get(verb or "", ()))
    tied = tuple((name, place) for name, place in frame.tied.items() if place[0] != FRAMEWORK)
    tested = found.inputs if is_overridden else frozenset()
    return Summary(
        marks=frame.marks | Mark.READS_FORM, operations=tuple(operations), tied=tied, tested=tested
    )


def _open_assignments(program: Program, view: Unit) -> list[Operation]:
    evaluator = Evaluator(program, view)
    forms = (
        one for name in ("serializer_class", "form_class") for one in evaluator.member((Class(view),), name)
    )
    return list(filter(None, (open_assignment(program, one.unit) for one in forms if isinstance(one, Class))))
