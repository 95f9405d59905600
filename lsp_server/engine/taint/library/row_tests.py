"""Whether the `when` and `unless` of a row hold at a call."""

from fnmatch import fnmatchcase

from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import choices, spelled_out
from lsp_server.engine.models.rows import Test
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import is_input
from lsp_server.engine.taint.domain.values import Ref, Value, constant, pattern_of

_HEADER_SETTERS = ("set", "set_header")


def holds(frame: Frame, test: Test, arguments: Arguments) -> tuple[bool, bool, bool]:
    """Whether the test may be true, may be false, and has an unknown part."""
    explicit = Arguments(arguments.positional, arguments.keywords, receiver=arguments.receiver)
    values = explicit.pick(test.argument) or _set_afterwards(frame, test)
    for value in values:
        frame.need(value, Need.EVERYTHING)
    if test.setting:
        names = spelled_out(test.setting)
        pointees = [obj for value in values for obj in frame.pointees(value)]
        values = [obj.fields[name] for obj in pointees for name in names if name in obj.fields]
    if not values:
        return test.absent, not test.absent, False
    if test.like:
        texts = [pattern_of(atom) or "" for value in values for atom in value.atoms]
        fits = [any(fnmatchcase(text, glob) for glob in test.like) for text in texts]
        return True in fits, False in fits, False
    if test.untrusted:
        taints = tuple(taint for value in values for taint in value.taints)
        frame.need_marks(taints, Need.UNTRUSTED)
        is_untrusted = any(map(is_input, taints))
        return is_untrusted, not is_untrusted, False
    if not test.values:
        return not test.absent, test.absent, False
    found = [_matches(frame, atom, test.values) for value in values for atom in value.atoms]
    return True in found, False in found, None in found


def any_may_hold(frame: Frame, tests: list[Test], arguments: Arguments) -> bool:
    return any(holds(frame, test, arguments)[0] for test in tests)


def _set_afterwards(frame: Frame, test: Test) -> list[Value]:
    """A constant that is then set on the call's result, as in `response.mimetype = ...`."""
    code, wanted = frame.body.instructions, choices(test.argument)
    values = []
    users = frame.users.get(frame.index, [])
    for one in [code[index] for user in users for index in (user, *frame.users.get(user, ()))]:
        is_setter = one.op is Op.METHOD and one.name in _HEADER_SETTERS and len(one.args) == 3
        if (is_setter or one.op in (Op.STORE_ATTRIBUTE, Op.STORE_ITEM)) and code[
            one.args[-1]
        ].op is Op.CONSTANT:
            target = code[one.args[0]]
            is_result = frame.index == (target.args[0] if target.op is Op.ATTRIBUTE else one.args[0])
            key = str(code[one.args[1]].value).lower().replace("-", "_")
            if is_result and (one.name if one.op is Op.STORE_ATTRIBUTE else key) in wanted:
                values.append(constant(code[one.args[-1]].value))
    return values


def _matches(frame: Frame, atom: Atom, wanted: list[bool | int | str]) -> bool | None:
    kind = frame.deref(atom).kind if isinstance(atom, Ref) else atom
    if isinstance(kind, Const):
        if isinstance(kind.value, str):
            text = kind.value.lower().partition(";")[0].strip()
            return any(text == one.lower() if isinstance(one, str) else one is bool(text) for one in wanted)
        return any(
            one == kind.value or (kind.value is not None and one is bool(kind.value)) for one in wanted
        )
    if isinstance(kind, Class):
        return any(base in wanted for base in classes.library_bases(frame.program, kind.unit))
    if (
        isinstance(kind, Lib)
        and "()" not in kind.name
        and any(isinstance(one, str) and "." in one for one in wanted)
    ):
        return kind.name in wanted
    return None
