"""What forms, serializers and generic views store in a model, and what such a view shows of one."""

from collections.abc import Iterable

from lsp_server.engine.frameworks import forms, model_forms, orm
from lsp_server.engine.frameworks.model_forms import SavedField
from lsp_server.engine.frameworks.shapes import Closed
from lsp_server.engine.ir import Op
from lsp_server.engine.models.call_rows import Rendering
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Instance, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Source, Taints, from_sources, projected
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, constant, join_all
from lsp_server.engine.taint.library import pages
from lsp_server.engine.taint.python import instances, objects, records

NAMES = frozenset(("save", "asave", "load", "populate_obj"))
VIEW_VARIABLES = ("serializer_class", "form_class", "fields", "model", "queryset")
"""A generic view's class body sets one of these."""
_FROM_A_REQUEST = "it is filled from a request"
_PAGE = Rendering(variables=1, adds={"request": "django.http.HttpRequest"})
_PAGE_ENDINGS = {
    "ListView": "list",
    "DetailView": "detail",
    "UpdateView": "form",
    "DeleteView": "confirm_delete",
}


def after_call(frame: Frame, name: str, receiver: Value, arguments: Arguments, result: Value) -> Value:
    for form in filter(None, [instances.class_of(frame, atom) for atom in receiver.atoms]):
        if name == "populate_obj":
            _populate(frame, form, arguments.first())
        elif saved := model_forms.saved_by_form(frame.program, form):
            if name == "load":
                given = frame.deep_taints(arguments.first())
            else:
                given = from_sources(frame.deep_taints(receiver)) or _request_data(frame)
            _save(frame, [field for field in saved if field.name not in arguments.keywords], given)
            result = (
                result if name == "load" else records.typed(frame, result, Value((Instance(saved[0].model),)))
            )
    return result


def run_view(frame: Frame) -> None:
    """At the end of a class's body: does what the framework does with a generic view."""
    bound = {one.name: index for index, one in enumerate(frame.body.instructions) if one.op is Op.BIND}
    index = next((bound[name] for name in VIEW_VARIABLES if name in bound), None)
    if index is None:
        return
    frame.index = index
    if saved := model_forms.saved_by_view(frame.program, frame.unit):
        _save(frame, saved, _request_data(frame))
    if model := model_forms.model_of_view(frame.program, frame.unit):
        _show(frame, model)


def _request_data(frame: Frame) -> Taints:
    return frame.source("form field", "remote", frame.library.web_input, doubt=_FROM_A_REQUEST)


def _save(frame: Frame, saved: Iterable[SavedField], given: Taints) -> None:
    # A Django form is given the uploads beside the other fields, and only its file fields read them.
    texts = tuple([one for one in given if type(one.origin) is not Source or "FILES" not in one.origin.name])
    for model, name, is_checked in saved if given else ():
        is_file = orm.text_columns(frame.program, model).get(name, orm.Column()).kind == "file"
        value = Value(UNKNOWN.atoms, projected(given if is_file else texts or given, name, frame.index))
        records.write(frame, model, name, value, is_checked=is_checked)


def _populate(frame: Frame, form: Unit, target: Value) -> None:
    """WTForms copies each field to the attribute of its name."""
    given, target = _request_data(frame), objects.as_object(frame, target)
    for name, shape in forms.declared_data(frame.program, [form]).items:
        if not isinstance(shape, Closed):
            objects.write(frame, target, [name], Value(UNKNOWN.atoms, projected(given, name, frame.index)))


def _show(frame: Frame, model: Unit) -> None:
    program, view, lower = frame.program, frame.unit, model.short_name.lower()
    lasts = [base.rpartition(".")[2] for base in classes.library_bases(program, view)]
    ending = next((_PAGE_ENDINGS[last] for last in lasts if last in _PAGE_ENDINGS), None)
    if ending is None:
        return
    shown = Value((Instance(model),), frame.source("generic view", "stored", 0))
    usual = ["object", lower]
    if ending == "list":
        shown, usual = records.query(frame, shown), ["object_list", "page_obj", f"{lower}_list"]
    names = [*usual, *(model_forms.strings_in(program, view, "context_object_name") or ())]
    templates = model_forms.strings_in(program, view, "template_name") or [f"{lower}_{ending}.html"]
    variables = objects.mapping(frame, dict.fromkeys(names, shown))
    pages.render(frame, _PAGE, Arguments([join_all(map(constant, templates)), variables]))
