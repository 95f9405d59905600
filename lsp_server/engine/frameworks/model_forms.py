"""Forms, serializers and generic views: they store input in a model, with no code that shows it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lsp_server.engine.frameworks import forms, orm
from lsp_server.engine.frameworks.shapes import Doubt, Keyed, Text
from lsp_server.engine.ir import Function, Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function, instructions
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Class, Unit

_SAVING_FORMS = ("ModelForm", "ModelSerializer", "ModelSchema", "SQLAlchemyAutoSchema", "SQLAlchemySchema")
_SAVING_VIEWS = ("ModelViewSet", "CreateView", "UpdateView", "CreateModelMixin", "UpdateModelMixin")
_WRITING_METHODS = frozenset(("post", "put", "patch"))
_CHECKING_METHODS = ("clean", "validate", "__init__", "save")
_UNLISTED = Text(doubts=(Doubt("in this field", "the form has a field of this name"),))
_READ_ONLY_KEYWORDS = ("read_only", "dump_only", "disabled")
_READ_ONLY_FIELDS = ("SerializerMethodField", "ReadOnlyField", "HiddenField")


class SavedField(NamedTuple):
    model: Unit
    name: str
    is_checked: bool
    """The form has a validator for it."""


@remembered(on_cycle=(), persistent=True)
def saved_by_form(program: Program, form: Unit) -> tuple[SavedField, ...]:
    """With those of the serializers that are nested in it."""
    return tuple(dict.fromkeys(_with_nested(program, form, set())))


def saved_by_view(program: Program, view: Unit) -> tuple[SavedField, ...]:
    methods = strings_in(program, view, "http_method_names")
    if not is_saving_view(program, view) or (methods is not None and _WRITING_METHODS.isdisjoint(methods)):
        return ()
    if form := class_in(program, view, "serializer_class") or class_in(program, view, "form_class"):
        calls = [
            one for name in ("perform_create", "perform_update") for one in _code_of(program, view, name)
        ]
        replaced = {label for one in calls if one.name == "save" for label in one.labels}
        return tuple(field for field in saved_by_form(program, form) if field.name not in replaced)
    model = model_of_view(program, view)
    return tuple(SavedField(model, name, False) for name in _chosen(program, view, model)) if model else ()


def validated_data(program: Program, owners: list[Unit]) -> Keyed:
    """What one of these forms or serializers gives. A field that it does not list is only a guess."""
    names = [name for form in owners for name in _fields_of(program, form)]
    known = dict(forms.validated_data(program, owners).items)
    items = {name: known.get(name, Text()) for name in (*known, *names)}
    return Keyed(tuple(items.items()), _UNLISTED if names else Text())


def _fields_of(program: Program, form: Unit) -> list[str]:
    meta, model = _meta(program, form), model_of_form(program, form)
    if meta and not model:
        return []
    own = [name for name, _ in forms.declared_data(program, [form]).items]
    return (
        [*own, *(strings_in(program, meta, "fields") or ()), *_chosen(program, meta, model)]
        if meta and model
        else own
    )


def is_saving_view(program: Program, view: Unit) -> bool:
    lasts = [base.rpartition(".")[2] for base in classes.library_bases(program, view)]
    return any(
        last in _SAVING_VIEWS or (last.endswith("APIView") and ("Create" in last or "Update" in last))
        for last in lasts
    )


@remembered(on_cycle=None, persistent=True)
def model_of_view(program: Program, view: Unit) -> Unit | None:
    named = class_in(program, view, "model") or class_in(program, view, "queryset")
    return named if named and orm.is_model(program, named) else None


@remembered(on_cycle=None)
def model_of_form(program: Program, form: Unit) -> Unit | None:
    meta = _meta(program, form)
    return model_of_view(program, meta) if meta else None


def class_in(program: Program, owner: Unit, name: str) -> Unit | None:
    """The class with which the value of a class's variable starts, as `Note.objects.all()` does."""
    found = _assignment(program, owner, name)
    if found is None:
        return None
    unit, body, index = found
    meanings = references(program, unit, body)
    while not (named := [one.unit for one in meanings.get(index, ()) if isinstance(one, Class)]):
        if body.instructions[index].op not in (Op.ATTRIBUTE, *CALLS):
            return None
        index = body.instructions[index].args[0]
    return named[0]


def strings_in(program: Program, owner: Unit, name: str) -> list[str] | None:
    """The literals of which a class's variable is made. None if it has no such variable."""
    if (found := _assignment(program, owner, name)) is None:
        return None
    code, pending = found[1].instructions, [found[2]]
    for index in pending:
        pending += code[index].args if code[index].op in (Op.BUILD, Op.BINARY) else ()
    return [text for index in pending if isinstance(text := code[index].value, str)]


def _with_nested(program: Program, form: Unit, seen: set[Unit]) -> Iterator[SavedField]:
    is_saving = any(base.endswith(_SAVING_FORMS) for base in classes.library_bases(program, form))
    model, meta = model_of_form(program, form) if is_saving else None, _meta(program, form)
    if model is None or meta is None or form in seen:
        return
    seen.add(form)
    closed = {*forms.closed_fields(program, form), *_read_only_by_option(program, meta)}
    checks = [one for method in _CHECKING_METHODS for one in _code_of(program, form, method)]
    named = {one.value for one in checks if one.op is Op.CONSTANT}
    for name in _chosen(program, meta, model):
        declared = _declaration(program, form, name)
        if name not in closed and not (declared and _is_read_only(*declared)):
            hooks = (classes.member(program, form, f"{verb}_{name}", None) for verb in ("clean", "validate"))
            yield SavedField(
                model,
                name,
                name in named or any(hooks) or bool(declared and "validators" in declared[1].labels),
            )
    for name in strings_in(program, meta, "fields") or ():
        declared = _declaration(program, form, name)
        if declared and not _is_read_only(*declared) and (nested := class_in(program, form, name)):
            yield from _with_nested(program, nested, seen)


def _chosen(program: Program, options: Unit, model: Unit) -> list[str]:
    """The columns that `fields` and `exclude` leave writable."""
    listed = strings_in(program, options, "fields")
    others = ("exclude", "read_only_fields", "dump_only")
    left_out = {name for option in others for name in strings_in(program, options, option) or ()}
    columns = orm.text_columns(program, model)
    return [
        name
        for name, column in columns.items()
        if column.is_editable
        and (listed is None or name in listed or "__all__" in listed)
        and name not in left_out
    ]


def _read_only_by_option(program: Program, meta: Unit) -> Iterator[str]:
    """As in `extra_kwargs = {"path": {"read_only": True}}`."""
    if found := _assignment(program, meta, "extra_kwargs"):
        code = found[1].instructions
        for key, options in pairwise(code[found[2]].args):
            if any(code[one].value == "read_only" for one in code[options].args):
                yield str(code[key].value)


def _code_of(program: Program, owner: Unit, name: str) -> list[Instruction]:
    method = classes.method(program, owner, name)
    return instructions(program, method) if method else []


def _meta(program: Program, form: Unit) -> Unit | None:
    member = classes.member(program, form, "Meta", None)
    return next((one.unit for one in member.meaning if isinstance(one, Class)), None) if member else None


def _assignment(program: Program, owner: Unit, name: str) -> tuple[Unit, Function, int] | None:
    member = classes.member(program, owner, name, None)
    body = function(program, member.owner) if member else None
    bound = (
        [one.args[0] for one in body.instructions if (one.op, one.name) == (Op.BIND, name)] if body else []
    )
    return (member.owner, body, bound[-1]) if member and body and bound else None


def _declaration(program: Program, form: Unit, name: str) -> tuple[list[Instruction], Instruction] | None:
    if (found := _assignment(program, form, name)) is None:
        return None
    code = instructions(program, found[0])
    return (code, code[found[2]]) if code[found[2]].op in CALLS else None


def _is_read_only(code: list[Instruction], call: Instruction) -> bool:
    given = zip(call.labels, call.args[1:], strict=True)
    callee = call if call.op is Op.METHOD else code[call.args[0]]
    return str(callee.value or callee.name) in _READ_ONLY_FIELDS or any(
        label in _READ_ONLY_KEYWORDS and code[index].value is not False for label, index in given
    )
