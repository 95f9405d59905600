"""Finds what a call runs, and applies its summary."""

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution import members, queries, request, responses
from lsp_server.engine.access.execution.frame import Call, Frame, Summarise, outermost
from lsp_server.engine.access.execution.library import library_call
from lsp_server.engine.access.execution.models import declared_records, model_of
from lsp_server.engine.access.execution.passage import in_sequence
from lsp_server.engine.access.execution.summaries import Goal, Mark, Summary
from lsp_server.engine.access.execution.symbols import Symbols
from lsp_server.engine.access.execution.values import (
    NOTHING,
    OTHER,
    THE_VIEW,
    UNKNOWN,
    Function,
    Items,
    Selection,
    Tag,
    Value,
    an_input,
    an_object,
    constant,
    derived,
    identity,
    joined,
    matching,
    static,
)
from lsp_server.engine.access.execution.worlds import (
    ALL_PASS,
    EVERYONE,
    UNREADABLE,
    Passage,
    Passages,
    both,
    either,
    passing,
)
from lsp_server.engine.access.execution.wrappers import (
    Guarded,
    arguments_of,
    declared_exposure,
    library_name,
    listed_values,
    passages_of,
    row_for,
)
from lsp_server.engine.access.vocabulary import GuardRow, guard_row, has_word, is_no_guard
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, listed, signature
from lsp_server.engine.resolve.routes.evaluation import written
from lsp_server.engine.resolve.routes.values import Arguments, Environment, Made, Object, Super
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib, Unit
from lsp_server.workspace.roles import is_test_file

_DISPATCHING = frozenset(("dispatch", "dispatch_request", "__call__", "initial"))
_COMMON_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
_COMMON_METHODS |= {"save", "delete", "filter", "first", "all", "execute", "read", "write", "close", "send"}
_DECORATOR_DEPTH = 4
VIEW = an_object(Tag.VIEW, (THE_VIEW,))


def method_call(frame: Frame, call: Call, owner: Value) -> Value:
    name = call.name
    found = [members.member(frame, call.at, owner, atom, name) for atom in owner.atoms]
    atoms = [atom for one in found if one for atom in one.atoms if atom != OTHER]
    is_own = any(not isinstance(atom, Lib | Const) for atom in atoms)
    if owner.tags & Tag.IDENTITY and (not is_own or _is_about_caller(name)):
        return library_call(
            frame, call._replace(receiver=replace(owner, atoms=()) if _is_about_caller(name) else owner), ""
        )
    if is_own or (atoms and not owner.tags & ~Tag.SETTING and _has_row(atoms)) or THE_VIEW in atoms:
        return invoke(frame, call, Value(atoms=tuple(atoms)))
    is_super = any(type(one) is Super for one in owner.atoms)
    is_view = owner.tags & Tag.CONTEXT or is_super
    if is_super and name == "has_permission" and (allowed := _inherited_permission(frame, owner)):
        return allowed
    if is_view and name in _DISPATCHING:
        return invoke(frame, call, VIEW)
    if (
        is_view
        and name in ("get_object", "get_queryset")
        and (records := _of_generic_view(frame, call, owner))
    ):
        return records
    if owner.tags & Tag.VIEW and name in ("app", "get_response"):
        return invoke(frame, call, VIEW)
    if (
        not owner.atoms
        and not owner.tags & ~(Tag.INHERITED | Tag.CONTEXT)
        and (namesake := _namesake(frame, name))
    ):
        return _run(frame, call, Function(namesake, receiver=owner))
    if len(atoms) == 1 and isinstance(atoms[0], Lib):
        is_module = all(type(one) is Lib and not one.instance for one in owner.atoms)
        return _of_library(frame, call._replace(receiver=None if is_module else owner), atoms[0])
    return library_call(frame, call._replace(receiver=frame.values[0] if is_super else owner), "")


def _inherited_permission(frame: Frame, parent: Value) -> Value | None:
    """What a permission class of REST framework answers."""
    units = (one.after for one in parent.atoms if isinstance(one, Super))
    rows = filter(
        None, (guard_row(base) for one in units for base in classes.library_bases(frame.program, one))
    )
    allowed = next((passing(passages_of(row, Arguments()) or ALL_PASS) for row in rows), None)
    return None if allowed is None else Value(allowed, EVERYONE & ~allowed, 0, 0, Tag.CALLER)


def _is_about_caller(name: str) -> bool:
    return any(has_word(kind, name) for kind in ("privilege", "signed_in", "signed_out"))


def _has_row(atoms: list[Atom]) -> bool:
    return any(isinstance(one, Lib) and guard_row(library_name(one)) for one in atoms)


def _namesake(frame: Frame, name: str) -> Unit | None:
    """The only method of that name, for a receiver of unknown type."""
    owners = () if name in _COMMON_METHODS or "_" not in name else listed(frame.program, "method", name)
    found = [one for one in owners if not is_test_file(one.path)]
    return Unit(found[0].path, f"{found[0].name}.{name}") if len(found) == 1 else None


def _of_generic_view(frame: Frame, call: Call, view: Value) -> Value | None:
    """The records of one of Django's or REST framework's generic views."""
    view = frame.values[0] if any(type(one) is Super for one in view.atoms) else view
    if call.name == "get_object":
        query = method_call(frame, Call(call.at, "get_queryset"), view)
        lookup = Call(call.at, "get", (), (("pk", an_input("pk")),), None, query)
        return queries.query_call(frame, lookup) if query.selections else None
    declared = (declared_records(frame.program, one.unit) for one in view.atoms if isinstance(one, Object))
    return next((queries.selecting([Selection(*one)]) for one in declared if one), None)


def invoke(frame: Frame, call: Call, callee: Value) -> Value:
    atoms = [members.callable_of(one) for one in callee.atoms if one != OTHER and not isinstance(one, Const)]
    # Whatever a library is given is listed beside what it makes, as something that may be called.
    given = {
        members.callable_of(each) for one in atoms if isinstance(one, Made) for each in one.arguments.all()
    }
    own = [one for one in atoms if (not isinstance(one, Lib) or one == THE_VIEW) and one not in given]
    atoms = own or atoms[:1]
    if not atoms:
        if callee.tags & Tag.VIEW:
            return _call_view(frame, call, ALL_PASS)
        return _wrapping(call, call.name, is_known=False) or library_call(frame, call, "")
    if len(atoms) == 1:
        return _call_one(frame, call, atoms[0])
    return _call_any(frame, call, atoms)


def _call_any(frame: Frame, call: Call, callees: list[Atom]) -> Value:
    """A world gets past the call if it gets past one of these."""
    worlds, before = frame.worlds, frame.steps.pop(frame.block, [])
    results, steps = [], []
    for callee in callees:
        frame.worlds = worlds
        results.append((_call_one(frame, call, callee), frame.worlds))
        steps.append(in_sequence(frame.steps.pop(frame.block, [])))
    frame.worlds, frame.steps[frame.block] = worlds, before
    frame.callees.pop(call.at, None)
    frame.step(*map(either, zip(*steps, strict=True)))
    return joined(results)


def _call_one(frame: Frame, call: Call, callee: Atom) -> Value:
    if callee == THE_VIEW:
        return _call_view(frame, call, ALL_PASS)
    if isinstance(callee, Function):
        return _run(frame, call, callee)
    if isinstance(callee, Guarded):
        frame.note_check(call.at, Tag.COOKIE * callee.is_by_cookie)
        return _through(frame, call, callee)
    if isinstance(callee, Class):
        return _construct(frame, call, callee)
    if isinstance(callee, Object):
        return method_call(frame, call._replace(name="__call__"), an_object(0, (callee,)))
    return _of_library(frame, call, callee) if isinstance(callee, Lib) else derived(call.arguments)


def _through(frame: Frame, call: Call, guard: Guarded) -> Value:
    """A caller that the guard refuses gets its answer, and so does not go on."""
    frame.step(guard.passages)
    return invoke(frame, call, guard.view)


def _call_view(frame: Frame, call: Call, reaching: Passages) -> Value:
    frame.step(view=reaching)
    given = [*call.keywords, *(("", one) for one in call.positional)]
    frame.known |= {f"={name}": one for name, one in given if one.tags & Tag.TIES or one.selections}
    return an_object()


def _of_library(frame: Frame, call: Call, callee: Lib) -> Value:
    dotted = library_name(callee)
    call = call._replace(name=dotted.rpartition(".")[2] if not isinstance(callee, Made) else call.name)
    if row := row_for(frame.program, dotted):
        return _of_guard(frame, call, callee, row)
    if dotted == "super" and (own := classes.class_of_method(frame.program, frame.unit, frame.body)):
        receivers = [one for one in frame.values[0].atoms if isinstance(one, Object | Class)]
        receivers += [Object(one.model) for one in frame.values[0].selections[:1] if one.model.path]
        return an_object(0, tuple([Super(one, own) for one in receivers])) if receivers else frame.values[0]
    if dotted in ("getattr", "hasattr", "setattr") and call.positional[1:]:
        return _reflect(frame, call)
    if call.name == "wraps":
        return an_object(0, (Made("functools.wraps()", True, dotted),))
    if dotted.endswith("method_decorator") and isinstance(callee, Made):
        return _decorate_method(frame, call, callee)
    return _wrapping(call, dotted, is_known=True) or library_call(frame, call, dotted)


def _decorate_method(frame: Frame, call: Call, decorator: Made) -> Value:
    given = static(decorator.arguments.pick([0, "decorator"]))
    view = call.positional[0] if call.positional else UNKNOWN
    for one in reversed(listed_values(given.atoms)):
        view = invoke(frame, Call(call.at, "", (view,)), static(one))
    return view


def _wrapping(call: Call, name: str, *, is_known: bool) -> Value | None:
    """A function that is not read is given the view."""
    view = next((one for one in call.arguments if one.tags & Tag.VIEW), None)
    if view is None or name in ("isinstance", "callable") or name.startswith("inspect."):
        return None
    is_harmless = is_no_guard(name) or (is_known and "." not in name)
    return view if is_harmless else an_object(Tag.VIEW, (Guarded(UNREADABLE, view),))


def _of_guard(frame: Frame, call: Call, guard: Lib, row: GuardRow) -> Value:
    view = next((one for one in call.arguments if one.tags & Tag.VIEW), None)
    arguments = arguments_of(guard, call)
    if view is None and not row.raises and call.at in frame.used:
        return an_object(0, (Made(f"{library_name(guard)}()", True, library_name(guard), arguments),))
    reaching = passages_of(row, arguments)
    if row.test is not None:
        reaching = tested_by(frame, call.at, static(arguments.pick(choices(row.test))))
    if view is None:
        frame.refuse(call.at, reaching or ALL_PASS, 0)
        return identity()
    frame.privileges.update(static(arguments.pick([0])).texts)
    return an_object(Tag.VIEW, (Guarded(reaching, view, row.cookie),)) if reaching else view


def tested_by(frame: Frame, index: int, test: Value) -> Passages:
    """Of a function that is asked about the user."""
    invoke(frame, Call(index, "", (request.ANY_USER,)), test)
    summary = frame.callees.pop(index, None)
    return summary.passages[Goal.TRUE] if summary else UNREADABLE


def _reflect(frame: Frame, call: Call) -> Value:
    owner, name, *rest = call.positional
    if call.name == "setattr":
        is_chosen = name.tags & Tag.FIELD_NAME and not frame.has_listed_field
        if is_chosen and (owner.tags & (Tag.IDENTITY | Tag.STORED) or owner.selections):
            for one in (*owner.selections,) or (None,):
                frame.operate("assigns", call.at, one, owner, name)
        store_attribute(frame, call.at, owner, next(iter(name.texts), ""), rest[0] if rest else UNKNOWN)
        return UNKNOWN
    if len(name.texts) != 1 or any("csrf" in one for one in name.texts):
        return derived(call.positional)
    found = read_attribute(frame, call.at, owner, name.texts[0])
    return found if call.name == "getattr" or found.tags & Tag.CALLER else derived([owner])


def read_attribute(frame: Frame, index: int, owner: Value, name: str) -> Value:
    found = members.attribute(frame, index, owner, name)
    if len(found.atoms) == 1 and isinstance(getter := found.atoms[0], Function) and getter.receiver:
        head = signature(frame.program, getter.unit)
        if head and classes.method_kind(head) in ("property", "setter"):
            return derived([owner]) if owner.selections else _run(frame, Call(index, name), getter)
    return found


def store_attribute(frame: Frame, index: int, owner: Value, name: str, value: Value) -> None:
    if owner.tags & (Tag.REQUEST | Tag.CONTEXT) or any(type(one) is Object for one in owner.atoms):
        if value.tags & Tag.TIES or value.selections:
            earlier = frame.known.get(name)
            frame.known[name] = joined(
                [(value, frame.worlds), (earlier or constant(None), ~frame.worlds & EVERYONE)]
            )
    elif owner.selections or owner.tags & (Tag.IDENTITY | Tag.STORED):
        for one in (*owner.selections,) or (None,):
            if not (one and one.is_new):
                frame.operate("changes", index, one, owner, value)


def _construct(frame: Frame, call: Call, kind: Class) -> Value:
    program, name = frame.program, kind.unit.short_name
    if model_of(program, kind.unit):
        return queries.constructed(frame, kind.unit, call)
    bases = [one.rpartition(".")[2] for one in (name, *classes.library_bases(program, kind.unit))]
    if refusal := next(filter(None, (responses.of_call(call._replace(name=one)) for one in bases)), None):
        return refusal
    tags = 0
    for one in call.arguments:
        tags |= one.tags
    environment: Environment = ()
    if tags & Tag.VIEW or (call.arguments and not tags & ~Tag.SETTING):
        given = Arguments(
            tuple([one.atoms or (OTHER,) for one in call.positional]), arguments_of(Lib(""), call).keywords
        )
        environment = inner.environment if (inner := frame.evaluator.enter(kind, given)) else ()
    made = derived(call.arguments).tagged(tags & (Tag.VIEW | Tag.BODY))
    made = replace(made, falsy=0, none=0, atoms=(Object(kind.unit, environment),))
    if any(base.endswith(("Form", "Serializer")) for base in bases):
        return made.tagged(Tag.INPUT | matching(call.arguments))
    if tags & Tag.REQUEST and (
        initialiser := members.member(frame, call.at, made, made.atoms[0], "__init__")
    ):
        known = dict(frame.known)
        invoke(frame, call, initialiser)
        frame.known = known
        frame.callees.pop(call.at, None)
    return made


def _run(frame: Frame, call: Call, callee: Function) -> Value:
    program, name = frame.program, callee.unit.short_name
    head = signature(program, callee.unit)
    if declared := declared_exposure(program, callee.unit):
        return _of_guard(frame, call, Lib(name), GuardRow(names=name, exposure=declared, raises=True))
    if head is None or not frame.depth:
        return library_call(frame, call._replace(receiver=callee.receiver), "")
    if head.decorators and (guard := _decorators(program, callee.unit, frame.summarise)):
        frame.refuse(call.at, guard.passages[Goal.VIEW], Tag.COOKIE * bool(guard.marks & Mark.CHECKS_COOKIE))
        frame.known.update(guard.known)
    symbols, function = Symbols(frame.depth), replace(callee, receiver=None)
    arguments = tuple(map(symbols.abstract, _bound(head, call, callee.receiver)))
    summary = frame.summarise(program, function, arguments, tuple(frame.known.items()), frame.depth - 1)
    summary = symbols.concrete(summary)
    _apply(frame, call.at, summary)
    frame.marks |= Mark.SIGNS_IN * has_word("signs_in", name) | Mark.VERIFIES * has_word("verifies", name)
    value = derived(call.operands) if head.is_generator and summary.value is NOTHING else summary.value
    if (
        has_word("identity_call", name)
        and not value.tags & Tag.IDENTITY
        and not derived(call.arguments).inputs
    ):
        frame.callees.pop(call.at, None)
        return identity(value.tags & Tag.COOKIE)
    return value


@remembered()
def _decorators(program: Program, unit: Unit, summarise: Summarise) -> Summary | None:
    """Whom a function's own decorators are sure to refuse, and what they store on the request."""
    head, found = signature(program, unit), ALL_PASS
    frame = outermost(program, (), _DECORATOR_DEPTH, summarise)
    for decorator in head.decorators if head else ():
        assert head
        reaching = wrapped_by(frame, "", static(written(program, names.enclosing(unit, head), decorator)))
        if Passage.DENIED in reaching or Passage.BY_SETTING in reaching:
            found = both(found, reaching)
    if found == ALL_PASS:
        return None
    return Summary(passages=(found,) * len(Goal), marks=frame.marks, known=tuple(frame.known.items()))


def wrapped_by(frame: Frame, name: str, decorator: Value) -> Passages:
    """Applies it to the view, and sends a request through. The frame is an outermost one."""
    frame.worlds = EVERYONE
    wrapped = invoke(frame, Call(0, name, (VIEW,)), decorator)
    if not wrapped.tags & Tag.VIEW:
        return UNREADABLE if has_word("guard", name) else ALL_PASS
    frame.steps.clear()
    frame.worlds = EVERYONE
    invoke(frame, Call(0, name, spread=request.ENTRY), wrapped)
    return reaching_view(frame)


def reaching_view(frame: Frame) -> Passages:
    made = in_sequence(frame.steps.get(0, []))
    if passing(made.view):
        return made.view
    # It leaves the view to a library to call.
    summary = frame.callees.get(0)
    return summary.passages[Goal.ANSWER] if summary else made.returns


def _apply(frame: Frame, index: int, summary: Summary) -> None:
    frame.callees[index] = summary
    frame.marks |= summary.marks
    for operation, worlds in summary.operations:
        if worlds & frame.worlds:
            frame.operations[operation] = frame.operations.get(operation, 0) | worlds & frame.worlds
            frame.calls.setdefault(operation.place, index)
            if operation.selection and operation.selection.place[0] != frame.unit:
                frame.calls.setdefault(operation.selection.place, index)
    for name, place in summary.tied:
        frame.tied.setdefault(name, place)
    frame.tested |= summary.tested
    frame.privileges |= summary.privileges
    frame.parts |= summary.parts
    frame.known.update(summary.known)
    reaching = summary.passages
    if summary.check:
        frame.check = frame.check or (frame.unit, index)
    frame.step(reaching[Goal.RETURN], reaching[Goal.VIEW], reaching[Goal.EFFECT])


def _bound(head: ir.Function, call: Call, receiver: Value | None) -> tuple[Value, ...]:
    positional = [receiver, *call.positional] if receiver else [*call.positional]
    keywords, found = dict(call.keywords), []
    is_entry = bool(call.spread and call.spread.tags & Tag.ENTRY)
    for one in head.parameters:
        if one.kind in ("*", "**"):
            rest = [*(positional if one.kind == "*" else keywords.values()), *filter(None, [call.spread])]
            value = request.ENTRY if is_entry else _collected(rest, is_keywords=one.kind == "**")
            positional = []
        elif positional and one.kind != "keyword":
            value = positional.pop(0)
        elif one.name in keywords:
            value = keywords.pop(one.name)
        elif call.spread:
            value = request.parameter(one) if is_entry else derived([call.spread])
        else:
            value = constant(one.default.value) if one.default and one.default.kind == "literal" else UNKNOWN
        found.append(value)
    if any(one.tags & (Tag.CALLER | Tag.VIEW | Tag.ROUTE) for one in found):
        return tuple(found)
    return tuple(map(_generalised, found))


def _collected(values: list[Value], *, is_keywords: bool) -> Value:
    made = derived(values).tagged(
        sum({one.tags & (Tag.FIELDS | Tag.FILTERED) for one in values[-1:]}) if is_keywords else 0
    )
    return made if is_keywords or not values else replace(made, atoms=(Items(tuple(values)),))


def _generalised(value: Value) -> Value:
    """Most text decides nothing, and each text would need a run of its own."""
    if value.texts and not any(queries.is_sql(one) or has_word("privilege", one) for one in value.texts):
        return replace(value, atoms=())
    return value
