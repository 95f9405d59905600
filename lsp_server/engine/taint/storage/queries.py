"""An ORM's queries: which model's records they give, and which columns they write.

A call counts by its last name, but only where it is made on a model of the workspace or on a query for one.
"""

from collections.abc import Hashable

from lsp_server.engine.frameworks import model_forms, orm
from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.resolve.symbols import Class, Instance, Lib, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, HeapObject
from lsp_server.engine.taint.domain.slots import ANY_KEY, Storage
from lsp_server.engine.taint.domain.taint import from_sources
from lsp_server.engine.taint.domain.values import NOTHING, UNKNOWN, Value, constant, join_all, only_string
from lsp_server.engine.taint.python import containers, instances, objects, records

_STARTING = frozenset(
    spelled_out(
        "{query,select,insert,update,get,get_one,get_or_404,get_object_or_404,aget_object_or_404,get_list_or_404,"
        "execute,exec,scalars,scalar,stream,stream_scalars,first_or_404,one_or_404,paginate,Paginator}"
    )
)
"""These are given the model or a query as their first argument."""
_REFINING = frozenset(
    spelled_out(
        "{all,query,select,insert,update,filter,filter_by,exclude,where,order_by,select_related,prefetch_related,"
        "annotate,distinct,only,defer,using,select_for_update,reverse,union,raw,iterator,limit,offset,join,"
        "outerjoin,options,group_by,having,unique,scalars,execute,exec,fetchall,paginate,Paginator,page,get_page,"
        "get_list_or_404,objects,mappings,tuples,stream,stream_scalars,with_entities,in_bulk,find,find_all,to_list,yield_per,with_for_update,select_subclasses}"
    )
)
_TAKING_ONE = frozenset(
    spelled_out(
        "{get,first,last,latest,earliest,create,one,one_or_none,get_one,get_or_none,get_by_id,get_or_404,"
        "first_or_404,one_or_404,get_object_or_404,scalar,scalar_one,scalar_one_or_none,find_one}"
    )
)
_WITH_A_FLAG = frozenset(("get_or_create", "update_or_create"))
_WRITING = _WITH_A_FLAG | {"create", "update", "insert", "values"}
_ADDING = frozenset(("add", "merge", "sqlmodel_update"))
_PROJECTING = frozenset(("values", "values_list"))
_ASYNCHRONOUS = {f"a{name}": name for name in _TAKING_ONE | _WRITING}
_OF_A_VIEW = {"get_object": "get", "get_queryset": "all"}
NAMES = _STARTING | _REFINING | _TAKING_ONE | _WRITING | _PROJECTING | _ADDING | {*_ASYNCHRONOUS, *_OF_A_VIEW}


def is_on_a_manager(frame: Frame) -> bool:
    code = frame.body.instructions
    return code[frame.index].op is Op.METHOD and code[code[frame.index].args[0]].name == "objects"


def after_call(frame: Frame, name: str, receiver: Value, arguments: Arguments, result: Value) -> Value:
    if name in _ADDING:
        _add(frame, name, receiver, arguments.first())
        return result
    name = _ASYNCHRONOUS.get(name, name)
    element = _of_receiver(frame, name, receiver)
    is_given = not element.atoms and name in _STARTING and bool(arguments.positional)
    if is_given or name == "with_entities":
        given = arguments.positional if name in ("query", "select") else arguments.positional[:1]
        element = join_all([_elements(frame, one) or NOTHING for one in given])
        element = element if element.atoms else _of_columns(frame, arguments) or NOTHING
    if not element.atoms:
        return result
    name, models = _OF_A_VIEW.get(name, name), [one.unit for one in element.atoms if type(one) is Instance]
    for model in models if name in _WRITING and not is_given else ():
        _write(frame, model, arguments)
    for model in models if name == "execute" and arguments.positional[1:] else ():
        _write(frame, model, Arguments([containers.element(frame, arguments.positional[1])]))
    if name in _PROJECTING and models and not _is_assigning(arguments):
        element = _projection(frame, models[0], name, arguments)
    elif "scalar" in name and not models:
        element = containers.item(frame, element, constant(0))
    return _result(frame, name, element, result)


def _result(frame: Frame, name: str, element: Value, result: Value) -> Value:
    if name in _TAKING_ONE:
        return records.typed(frame, result, element)
    if name in _WITH_A_FLAG:
        return objects.sequence(frame, [Value(element.atoms, result.taints), UNKNOWN])
    kind = next((atom for atom in result.atoms if type(atom) is Lib), records.QUERY)
    many = records.query(frame, element, kind)
    # A manager's own method may give one record or many.
    return records.typed(frame, result, many) if name in NAMES else join_all([result, many, element])


def _add(frame: Frame, name: str, receiver: Value, given: Value) -> None:
    """A record that a framework has filled from a request is written when a session takes it."""
    if name == "sqlmodel_update":
        contents = containers.as_mapping(frame, given)
        for key, value in (*contents.fields.items(), (ANY_KEY, contents.rest)):
            objects.write(frame, objects.as_object(frame, receiver), [key], value)
        return
    for obj in frame.pointees(given):
        if isinstance(obj.kind, Class):
            for key, value in obj.fields.items():
                records.write(frame, obj.kind.unit, key, Value(UNKNOWN.atoms, from_sources(value.taints)))


def _of_receiver(frame: Frame, name: str, receiver: Value) -> Value:
    if name in _OF_A_VIEW:
        views = filter(None, [instances.class_of(frame, atom) for atom in receiver.atoms])
        return _instances([model_forms.model_of_view(frame.program, view) for view in views])
    if found := _elements(frame, receiver):
        return found
    owners = filter(None, [instances.class_of(frame, atom) for atom in receiver.atoms])
    if managed := [model for owner in owners if (model := orm.model_of_manager(frame.program, owner))]:
        return _instances([*managed])
    # Any attribute of a model's class that is asked for records is a manager, as `objects` and `query` are.
    code = frame.body.instructions
    call = code[frame.index]
    if call.op is Op.METHOD and (manager := code[call.args[0]]).op is Op.ATTRIBUTE:
        return _instances(_models(frame, frame.values[manager.args[0]]))
    return NOTHING


def _elements(frame: Frame, value: Value) -> Value | None:
    """Of a model's class, or of a query."""
    if models := _models(frame, value):
        return _instances(models)
    held = [obj.rest for obj in frame.pointees(value) if _is_query(frame, obj)]
    return join_all(held) if held else None


def _is_query(frame: Frame, obj: HeapObject) -> bool:
    if obj.kind == records.QUERY:
        return True
    has_records = any(
        type(one) is Instance and orm.is_model(frame.program, one.unit) for one in obj.rest.atoms
    )
    return has_records and type(obj.kind) is Lib and not containers.is_container(obj.kind)


def _models(frame: Frame, value: Value) -> list[Unit | None]:
    return [one.unit for one in value.atoms if type(one) is Class and orm.is_model(frame.program, one.unit)]


def _instances(models: list[Unit | None]) -> Value:
    return Value(tuple([Instance(model) for model in models if model]))


def _of_columns(frame: Frame, arguments: Arguments) -> Value | None:
    """The row of `query(Note.title, Note.body)`."""
    code, row = frame.body.instructions, dict[Hashable, Value]()
    for given in [code[index] for index in code[frame.index].args[1 : 1 + len(arguments.positional)]]:
        models = _models(frame, frame.values[given.args[0]]) if given.op is Op.ATTRIBUTE else []
        if not (models and models[0]):
            return None
        row[given.name] = _column(frame, models[0], given.name)
    return records.row(frame, {**row, **dict(enumerate(row.values()))})


def _is_assigning(arguments: Arguments) -> bool:
    """SQLAlchemy's `values` writes columns, and Django's reads them."""
    return bool(arguments.more_keywords or (arguments.keywords.keys() - {"flat", "named"}))


def _projection(frame: Frame, model: Unit, name: str, arguments: Arguments) -> Value:
    chosen = [only_string(one) or "" for one in arguments.positional]
    row: dict[Hashable, Value] = {
        one: _column(frame, model, one) for one in chosen or orm.text_columns(frame.program, model)
    }
    if name == "values":
        return objects.mapping(frame, row)
    if "flat" in arguments.keywords:
        return join_all(row.values())
    return objects.sequence(frame, row.values()) if chosen else UNKNOWN


def _column(frame: Frame, model: Unit, name: str) -> Value:
    """Django joins the steps through relations with two underscores."""
    first, _, rest = name.partition("__")
    if rest and (relation := orm.relation(frame.program, model, first)):
        return _column(frame, relation.model, rest)
    return objects.with_slot(frame, UNKNOWN, Storage(model, True, (name,)))


def _write(frame: Frame, model: Unit, arguments: Arguments) -> None:
    defaults = filter(None, map(arguments.keywords.get, ("defaults", "create_defaults")))
    given = [*arguments.positional[:1], *defaults]
    mappings = [containers.as_mapping(frame, one) for one in given if not _models(frame, one)]
    mappings.append(HeapObject(DICT, dict(arguments.keywords.items()), arguments.more_keywords or NOTHING))
    if by_column := _keyed_by_columns(frame):
        mappings[0] = HeapObject(DICT, by_column)
    for mapping in mappings:
        for key, value in (*mapping.fields.items(), (ANY_KEY, mapping.rest)):
            records.write(frame, model, key, value)


def _keyed_by_columns(frame: Frame) -> dict[Hashable, Value]:
    """The first argument, if it is written as `{Note.title: title}`."""
    code = frame.body.instructions
    given = [code[index] for index in code[frame.index].args[1:2]]
    parts = (
        given[0].args
        if given and (given[0].op, given[0].name, given[0].labels) == (Op.BUILD, "dict", ())
        else ()
    )
    if not all(code[key].op is Op.ATTRIBUTE for key in parts[::2]):
        return {}
    return {code[key].name: frame.read(value) for key, value in zip(parts[::2], parts[1::2], strict=True)}
