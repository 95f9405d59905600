"""Library calls that run the application's own functions: threads, task queues, schedulers and visitors."""

from lsp_server.engine.ir import Op
from lsp_server.engine.models.call_rows import Callback
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.imports import module_names
from lsp_server.engine.resolve.program import Program, listed, scope, signature
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Func, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import restated
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, only_string
from lsp_server.engine.taint.python import containers, instances

_TASK_DECORATORS = ("task", "shared_task", "actor", "job", "db_task")


def call(frame: Frame, callback: Callback, arguments: Arguments) -> Value:
    function = arguments.get(callback.function)
    if function is None:
        return UNKNOWN
    given = _given(frame, callback, arguments)
    if callback.method.endswith("*"):
        frame.need_subclass(function)
        for owner in filter(None, [instances.class_of(frame, atom) for atom in function.atoms]):
            frame.call_any_of(owner, methods_of(frame.program, owner, callback.method[:-1]), given, "")
        return result_of_any(frame, given)
    if callback.method:
        own = [atom for atom in function.atoms if instances.defines(frame, atom, callback.method)]
        return (own and frame.call_method(Value(tuple(own)), callback.method, given)) or UNKNOWN
    if name := only_string(function):
        function = Value(tuple(map(Func, _named(frame, name))) or UNKNOWN.atoms)
    return frame.call(function, given) or UNKNOWN


def result_of_any(frame: Frame, given: Arguments) -> Value:
    doubt = Assumption.UNMODELLED_CALL.that("the method that is called returns what it is given")
    taints = frame.derived(frame.all_taints(given.values()), "through this call", doubt)
    return Value(UNKNOWN.atoms, restated(taints, marks=Mark.OPAQUE))


def methods_of(program: Program, owner: Unit, prefix: str) -> list[Unit]:
    """Those that an instance has, with a name that starts so."""
    known = {name for one in classes.ancestors(program, owner) for name in scope(program, one).bindings}
    found = (classes.method(program, owner, name) for name in sorted(known) if name.startswith(prefix))
    return [unit for unit in found if unit]


def is_bound_task(program: Program, unit: Unit) -> bool:
    """Whether Celery passes the task itself as the first argument, however the task is called."""
    head = signature(program, unit)
    return head is not None and any(
        label == "bind" and value.value is True
        for decorator in head.decorators
        for label, value in zip(decorator.labels, decorator.parts[1:], strict=False)
    )


def _given(frame: Frame, callback: Callback, arguments: Arguments) -> Arguments:
    given = Arguments()
    if callback.passes_following:
        position = next((one for one in choices(callback.function) if isinstance(one, int)), -1)
        spread = (*choices(callback.spread), *choices(callback.keywords))
        keywords = {key: value for key, value in arguments.keywords.items() if key not in spread}
        given = Arguments(
            arguments.positional[position + 1 :], keywords, arguments.more, arguments.more_keywords
        )
    for sequence in arguments.pick(callback.spread):
        frame.need(sequence, Need.SHAPE)
        containers.spread(frame, given, sequence)
    for mapping in arguments.pick(callback.keywords):
        frame.need(mapping, Need.SHAPE)
        containers.spread_keywords(frame, given, mapping)
    return given.after(*[UNKNOWN] * (callback.adds + _follows_in_a_chain(frame)))


def _follows_in_a_chain(frame: Frame) -> bool:
    """Celery puts the result of the task before `task.s(x)` in front of its arguments."""
    code = frame.body.instructions
    users = [code[one] for one in frame.users.get(frame.index, ())] if code[frame.index].name == "s" else []
    return any(
        user.args[1] == frame.index
        if (user.op, user.name) == (Op.BINARY, "|")
        else user.op in CALLS and written_callee(code, user) == "chain" and frame.index in user.args[2:]
        for user in users
    )


def _named(frame: Frame, name: str) -> list[Unit]:
    """The function of an import path, or else the tasks that have or are given this name."""
    program = frame.program
    module, _, last = name.replace(":", ".").rpartition(".")
    if module in module_names(program, frame.unit.path):
        imported = names.global_name(program, frame.unit.path, last)
    else:
        imported = names.imported(program, frame.unit.path, module, last) if module.strip(".") else ()
    if units := [atom.unit for atom in imported if isinstance(atom, Func)]:
        return units
    tasks = [unit for decorator in _TASK_DECORATORS for unit in listed(program, "decorated", decorator)]
    return [unit for unit in tasks if unit.short_name == last or name in _given_names(program, unit)]


def _given_names(program: Program, task: Unit) -> list[object]:
    decorators = head.decorators if (head := signature(program, task)) else []
    return [part.value for decorator in decorators for part in decorator.parts[1:]]
