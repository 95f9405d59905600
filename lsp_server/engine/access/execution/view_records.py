"""The records that Django's and REST framework's generic views look up by themselves."""

from lsp_server.engine.access.execution import members, queries
from lsp_server.engine.access.execution.frame import Call, Frame
from lsp_server.engine.access.execution.models import declared_records
from lsp_server.engine.access.execution.request import ANY_USER, REQUEST
from lsp_server.engine.access.execution.selections import selecting
from lsp_server.engine.access.execution.summaries import Mark
from lsp_server.engine.access.execution.values import Selection, Value, an_input, an_object, members_of
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.routes.values import Object
from lsp_server.engine.resolve.symbols import Atom, Class, Lib


def inherited_call(frame: Frame, call: Call, view: Value) -> Value | None:
    """What the library's own method of that name gives."""
    if call.name in ("get_object", "check_object_permissions"):
        frame.marks |= Mark.CHECKS_OBJECT
    if call.name == "get_object":
        query = filtered_records(frame, call.at, view)
        lookup = Call(call.at, "get", (), (("pk", an_input("pk")),), None, query)
        return queries.query_call(frame, lookup) if query and query.selections else None
    if call.name == "filter_queryset" and call.positional:
        query, backends = (
            call.positional[0],
            members_of(members.attribute(frame, call.at, view, "filter_backends")),
        )
        for backend in backends.atoms if backends else ():
            query = _filtered_by(frame, call.at, backend, query, view)
        return query
    if call.name != "get_queryset":
        return None
    declared = (declared_records(frame.program, one.unit) for one in view.atoms if isinstance(one, Object))
    return next((selecting([Selection(*one)]) for one in declared if one), None)


def filtered_records(frame: Frame, index: int, view: Value) -> Value | None:
    query = call_on_view(frame, Call(index, "get_queryset"), view)
    return query and call_on_view(frame, Call(index, "filter_queryset", (query,)), view)


def call_on_view(frame: Frame, call: Call, view: Value) -> Value | None:
    """The view's own method, or else the library's."""
    own = next(
        filter(None, (members.member(frame, call.at, view, one, call.name) for one in view.atoms)), None
    )
    is_own = own is not None and not any(isinstance(one, Lib) for one in own.atoms)
    return frame.invoke(call, own) if own and is_own else inherited_call(frame, call, view)


def _filtered_by(frame: Frame, index: int, backend: Atom, query: Value, view: Value) -> Value:
    if isinstance(backend, Class):
        call = Call(index, "filter_queryset", (REQUEST, query, view))
        method = members.attribute(frame, index, an_object(0, (Object(backend.unit),)), call.name)
        return frame.invoke(call, method)
    if isinstance(backend, Lib) and has_word("guard", backend.name):
        return queries.query_call(frame, Call(index, "filter", (ANY_USER,), receiver=query)) or query
    return query
