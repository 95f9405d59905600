"""Finds what a call runs, and applies its summary."""

from msgspec.structs import replace

from lsp_server.engine.access.execution import decorators, members, queries, responses
from lsp_server.engine.access.execution.binding import bound
from lsp_server.engine.access.execution.frame import Call, Frame
from lsp_server.engine.access.execution.library import end_request, library_call
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.passage import in_sequence
from lsp_server.engine.access.execution.summaries import Goal, Mark
from lsp_server.engine.access.execution.symbols import Symbols
from lsp_server.engine.access.execution.values import (
    NOTHING,
    OTHER,
    THE_VIEW,
    UNKNOWN,
    VIEW,
    Function,
    Tag,
    Value,
    an_object,
    derived,
    identity,
    joined,
    matching,
)
from lsp_server.engine.access.execution.view_records import inherited_call
from lsp_server.engine.access.execution.worlds import (
    ALL_PASS,
    EVERYONE,
    chosen_by_setting,
    either,
    passing,
)
from lsp_server.engine.access.execution.wrappers import (
    Guarded,
    arguments_of,
    declared_exposure,
    passages_of,
    row_for,
)
from lsp_server.engine.access.vocabulary import GuardRow, guard_row, has_word
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import listed, signature
from lsp_server.engine.resolve.routes.values import Arguments, Environment, Made, Object, Super, library_name
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib, Unit
from lsp_server.workspace.roles import is_test_file

_DISPATCHING = frozenset(("dispatch", "dispatch_request", "__call__", "_iter", "initial"))
_COMMON_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
_COMMON_METHODS |= {"save", "delete", "filter", "first", "all", "execute", "read", "write", "close", "send"}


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
    if is_view and (records := inherited_call(frame, call, frame.values[0] if is_super else owner)):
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


def invoke(frame: Frame, call: Call, callee: Value) -> Value:
    if callee.refusal and not callee.truthy:
        # Under ASGI and WSGI, a response is sent by calling it.
        return end_request(frame, callee)
    atoms = [members.callable_of(one) for one in callee.atoms if one != OTHER and not isinstance(one, Const)]
    # Whatever a library is given is listed beside what it makes, as something that may be called.
    given = {
        members.callable_of(each) for one in atoms if isinstance(one, Made) for each in one.arguments.all()
    }
    own = [one for one in atoms if one == THE_VIEW or not isinstance(one, Lib) or _has_row([one])]
    own = [one for one in own if one not in given]
    atoms = own or atoms[:1]
    if not atoms:
        if callee.tags & Tag.VIEW:
            return _call_view(frame, call)
        return decorators.wrapped_unread(call, call.name, is_known=False) or library_call(frame, call, "")
    if len(atoms) == 1:
        return _call_one(frame, call, atoms[0])
    return _call_any(frame, call, atoms)


def _call_any(frame: Frame, call: Call, callees: list[Atom]) -> Value:
    """A world returns from the call if it returns from one of these."""
    worlds, before = frame.worlds, frame.steps.pop(frame.block, [])
    results, steps = [], []
    for callee in callees:
        frame.worlds = worlds
        results.append((_call_one(frame, call, callee), frame.worlds))
        steps.append(in_sequence(frame.steps.pop(frame.block, [])))
    frame.worlds, frame.steps[frame.block] = worlds, before
    frame.callees.pop(call.at, None)
    returns, view, effect = zip(*steps, strict=True)
    # A view with a guard and the same view without: that choice was made when the application started.
    frame.step(either(returns), chosen_by_setting(view), either(effect))
    return joined(results)


def _call_one(frame: Frame, call: Call, callee: Atom) -> Value:
    if callee == THE_VIEW:
        return _call_view(frame, call)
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


def _call_view(frame: Frame, call: Call) -> Value:
    frame.step(view=ALL_PASS)
    given = [*call.keywords, *(("", one) for one in call.positional)]
    frame.known |= {f"={name}": one for name, one in given if one.tags & Tag.TIES or one.selections}
    return an_object()


def _of_library(frame: Frame, call: Call, callee: Lib) -> Value:
    dotted = library_name(callee)
    call = call._replace(name=dotted.rpartition(".")[2] if not isinstance(callee, Made) else call.name)
    if row := row_for(frame.program, dotted):
        return decorators.applied_guard(frame, call, callee, row)
    if dotted == "super" and (own := classes.class_of_method(frame.program, frame.unit, frame.body)):
        receivers = [one for one in frame.values[0].atoms if isinstance(one, Object | Class)]
        receivers += [Object(one.model) for one in frame.values[0].selections[:1] if one.model.path]
        return an_object(0, tuple([Super(one, own) for one in receivers])) if receivers else frame.values[0]
    if dotted in ("getattr", "hasattr", "setattr") and call.positional[1:]:
        return _reflect(frame, call)
    if call.name == "wraps":
        return an_object(0, (Made("functools.wraps()", True, dotted),))
    if dotted.endswith("method_decorator") and isinstance(callee, Made):
        return decorators.decorated_method(frame, call, callee)
    return decorators.wrapped_unread(call, dotted, is_known=True) or library_call(frame, call, dotted)


def _reflect(frame: Frame, call: Call) -> Value:
    owner, name, *rest = call.positional
    if call.name == "setattr":
        is_chosen = name.tags & Tag.FIELD_NAME and not frame.has_listed_field
        if is_chosen and (owner.tags & (Tag.IDENTITY | Tag.STORED) or owner.selections):
            for one in (*owner.selections,) or (None,):
                frame.operate("assigns", call.at, one, owner, name)
        members.store_attribute(
            frame, call.at, owner, next(iter(name.texts), ""), rest[0] if rest else UNKNOWN
        )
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
        return decorators.applied_guard(
            frame, call, Lib(name), GuardRow(names=name, exposure=declared, raises=True)
        )
    if head is None or not frame.depth:
        return library_call(frame, call._replace(receiver=callee.receiver), "")
    if head.decorators and (guard := decorators.own_guards(program, callee.unit, frame.runner)):
        frame.refuse(call.at, guard.passages[Goal.VIEW], Tag.COOKIE * bool(guard.marks & Mark.CHECKS_COOKIE))
        frame.known.update(guard.known)
    symbols, function = Symbols(frame.depth), replace(callee, receiver=None)
    arguments = tuple(map(symbols.abstract, bound(head, call, callee.receiver)))
    summary = frame.runner.summary(program, function, arguments, frame.known, frame.depth - 1)
    summary = symbols.concrete(summary)
    frame.absorb(call.at, summary)
    frame.note_callee(name)
    value = derived(call.operands) if head.is_generator and summary.value is NOTHING else summary.value
    if (
        has_word("identity_call", name)
        and not value.tags & Tag.IDENTITY
        and not derived(call.arguments).inputs
    ):
        frame.callees.pop(call.at, None)
        return identity(value.tags & Tag.COOKIE)
    return value
