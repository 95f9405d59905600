"""Applies decorators to the view: those of the workspace by running them, and libraries' by their rows."""

from lsp_server.engine.access.execution import request
from lsp_server.engine.access.execution.frame import Call, Frame, Runner, outermost
from lsp_server.engine.access.execution.passage import in_sequence
from lsp_server.engine.access.execution.summaries import Goal, Summary
from lsp_server.engine.access.execution.values import (
    UNKNOWN,
    VIEW,
    Tag,
    Value,
    an_object,
    identity,
    named_by,
    static,
)
from lsp_server.engine.access.execution.worlds import (
    ADMINISTRATOR,
    ALL_PASS,
    EVERYONE,
    UNREADABLE,
    Passage,
    Passages,
    both,
    passing,
)
from lsp_server.engine.access.execution.wrappers import (
    Guarded,
    arguments_of,
    is_per_record,
    listed_values,
    passages_of,
)
from lsp_server.engine.access.vocabulary import GuardRow, guard_row, has_word, is_no_guard
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.evaluation import written
from lsp_server.engine.resolve.routes.values import Made, library_name
from lsp_server.engine.resolve.symbols import Lib, Unit

_DEPTH = 4


def wrapped_by(frame: Frame, name: str, decorator: Value) -> Passages:
    """Applies it to the view, and sends a request through. The frame is an outermost one."""
    frame.worlds = EVERYONE
    wrapped = frame.invoke(Call(0, name, (VIEW,)), decorator)
    if not wrapped.tags & Tag.VIEW:
        return UNREADABLE if has_word("guard", name) else ALL_PASS
    frame.steps.clear()
    frame.worlds = EVERYONE
    frame.invoke(Call(0, name, spread=request.ENTRY), wrapped)
    return reaching_view(frame)


def reaching_view(frame: Frame) -> Passages:
    made = in_sequence(frame.steps.get(0, []))
    if passing(made.view):
        return made.view
    # It leaves the view to a library to call.
    summary = frame.callees.get(0)
    return summary.passages[Goal.ANSWER] if summary else made.returns


@remembered()
def own_guards(program: Program, unit: Unit, runner: Runner) -> Summary | None:
    """Whom a function's own decorators are sure to refuse, and what they store on the request."""
    head, found = signature(program, unit), ALL_PASS
    frame = outermost(program, (), _DEPTH, runner)
    for decorator in head.decorators if head else ():
        assert head
        reaching = wrapped_by(frame, "", static(written(program, names.enclosing(unit, head), decorator)))
        if Passage.DENIED in reaching or Passage.BY_SETTING in reaching:
            found = both(found, reaching)
    if found == ALL_PASS:
        return None
    return Summary(passages=(found,) * len(Goal), marks=frame.marks, known=tuple(frame.known.items()))


def applied_guard(frame: Frame, call: Call, guard: Lib, row: GuardRow) -> Value:
    view = next((one for one in call.arguments if one.tags & Tag.VIEW), None)
    arguments = arguments_of(guard, call)
    if row.answers:
        return Value(ADMINISTRATOR, EVERYONE & ~ADMINISTRATOR, 0, 0, Tag.CALLER | Tag.PRIVILEGE)
    if view is None and not row.raises and call.at in frame.used:
        return an_object(0, (Made(f"{library_name(guard)}()", True, library_name(guard), arguments),))
    reaching = passages_of(row, arguments)
    if row.test is not None:
        reaching = _tested_by(frame, call.at, static(arguments.pick(choices(row.test))))
    if view is None:
        frame.refuse(call.at, reaching or ALL_PASS, 0)
        return identity()
    frame.privileges.update(text for one in arguments.all() for text in named_by(static((one,))))
    frame.tie(call.at, frozenset(["*"] * is_per_record(row, arguments)))
    return an_object(Tag.VIEW, (Guarded(reaching, view, row.cookie),)) if reaching else view


def entered(frame: Frame, index: int, manager: Value) -> Value:
    """Some guards also serve in a `with` statement."""
    for one in manager.atoms:
        if isinstance(one, Made) and (row := guard_row(one.callee)):
            frame.refuse(index, passages_of(row, one.arguments) or ALL_PASS, Tag.COOKIE * row.cookie)
    return manager


def _tested_by(frame: Frame, index: int, test: Value) -> Passages:
    """Of a function that is asked about the user."""
    frame.invoke(Call(index, "", (request.ANY_USER,)), test)
    summary = frame.callees.pop(index, None)
    return summary.passages[Goal.TRUE] if summary else UNREADABLE


def decorated_method(frame: Frame, call: Call, decorator: Made) -> Value:
    given = static(decorator.arguments.pick([0, "decorator"]))
    view = call.positional[0] if call.positional else UNKNOWN
    for one in reversed(listed_values(given.atoms)):
        view = frame.invoke(Call(call.at, "", (view,)), static(one))
    return view


def wrapped_unread(call: Call, name: str, *, is_known: bool) -> Value | None:
    """A function that is not read is given the view."""
    view = next((one for one in call.arguments if one.tags & Tag.VIEW), None)
    if view is None or name in ("isinstance", "callable") or name.startswith("inspect."):
        return None
    is_harmless = is_no_guard(name) or (is_known and "." not in name)
    return view if is_harmless else an_object(Tag.VIEW, (Guarded(UNREADABLE, view),))
