"""Calls into libraries, and calls that are not resolved."""

from msgspec.structs import replace

from lsp_server.engine.access.execution import queries, responses
from lsp_server.engine.access.execution.conditions import KEYED
from lsp_server.engine.access.execution.frame import Call, Frame
from lsp_server.engine.access.execution.request import REQUEST, as_part_of_caller, looked_up, part
from lsp_server.engine.access.execution.statements import statement_call
from lsp_server.engine.access.execution.summaries import Mark
from lsp_server.engine.access.execution.values import (
    NOTHING,
    UNKNOWN,
    Items,
    Tag,
    Value,
    an_input,
    boolean,
    constant,
    derived,
    identity,
    joined,
    matching,
    members_of,
    named_by,
    without_anonymous,
)
from lsp_server.engine.access.execution.worlds import (
    ALL_ACTED,
    ALL_FORBIDDEN,
    ALL_PASS,
    ALL_STOP,
    EVERYONE,
    SIGNED_IN,
    UNSAFE,
    passages,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.code import CALLS

_UNCHANGED = frozenset(("str", "int", "bool", "dict", "list", "set", "tuple", "sorted", "deepcopy", "loads"))
_UNCHANGED |= {"UUID", "text", "dedent", "unquote", "ObjectId", "frozenset"}
_SAME_RECEIVER = frozenset(("copy", "to_dict", "dict", "lower", "upper", "strip", "decode", "encode"))
_SAME_RECEIVER |= {"_get_current_object", "casefold"}
_GETTERS = frozenset(("get", "pop", "getlist", "getone", "get_header"))
_ARGUMENTS = frozenset(("get_argument", "get_arguments", "get_query_argument", "get_body_argument"))
_DELETING = frozenset(("unlink", "rmtree", "rmdir", "os.remove", "os.removedirs"))
_WRITING = frozenset(("write_text", "write_bytes", "os.rename", "os.replace", "shutil.move"))
_RUNNING = ("subprocess.", "os.system", "os.popen", "os.kill", "eval", "exec")
_SENDING = frozenset(("send_file", "send_from_directory", "FileResponse"))
_RENDERING = frozenset(("render", "render_template", "TemplateResponse", "stream_template"))
_ANSWERING = frozenset(
    ("write", "finish", "render", "write_message", "send_json", "send_text", "send", "emit")
)
_ENDING = frozenset(("redirect", "send_error", "set_status", "finish", "close", "disconnect"))
_FILLING = frozenset(("append", "add", "extend", "update", "insert", "setdefault"))
_HARMLESS_SINKS = (
    "sql_injection",
    "xss",
    "open_redirect",
    "header_injection",
    "trust_boundary",
    "format_string",
)


def library_call(frame: Frame, call: Call, dotted: str) -> Value:
    """`dotted` is the callee's name in its library, where that is known."""
    _note(frame, call, dotted)
    if call.name == "abort" or (call.name in _ENDING and _ends_the_request(frame, call)):
        return end_request(frame, responses.of_call(call) or UNKNOWN)
    if call.name in ("send", "start_response") and (refused := _sent_refusal(call)):
        return end_request(frame, refused)
    if found := queries.query_call(frame, call) or statement_call(frame, call) or _of_request(frame, call):
        return found
    return responses.of_call(call) or _of_builtin(frame, call) or _result(frame, call, dotted)


def end_request(frame: Frame, response: Value) -> Value:
    frame.step(ALL_FORBIDDEN if response.tags & Tag.FORBIDDEN else ALL_STOP)
    return NOTHING


def _sent_refusal(call: Call) -> Value | None:
    found = (*call.positional[:1], responses.of_call(call))
    return next((one for one in found if one and one.tags & Tag.FORBIDDEN and call.receiver is None), None)


def _note(frame: Frame, call: Call, dotted: str) -> None:
    name, index, made = call.name, call.at, derived(call.operands)
    frame.note_callee(name)
    frame.marks |= Mark.SENDS_FILE * (name in _SENDING) | Mark.RENDERS * (name in _RENDERING)
    if name in ("validate_on_submit", "validate_csrf", "check_xsrf_cookie", "authorize_access_token"):
        frame.marks |= Mark.CHECKS_CSRF
    if name in ("validate", "issubset", "issuperset", "difference"):
        frame.tests_fields |= any(one.tags & (Tag.FIELDS | Tag.FIELD_NAME) for one in call.operands)
    if name in _DELETING or dotted in _DELETING:
        frame.operate("deletes", index, None, made)
    elif name in _WRITING or dotted in _WRITING or (name == "open" and _opens_to_write(call)):
        frame.operate("changes", index, None, made)
    elif dotted.startswith(_RUNNING) and ("." in dotted or dotted in _RUNNING):
        frame.operate("runs", index, None, made)
    elif name in _ANSWERING and made.records:
        for one in sorted(made.records):
            frame.operate("reveals", index, one)
    if made.tags & Tag.INPUT and not made.tags & Tag.CALLER and _is_dangerous(frame, dotted):
        frame.step(effect=ALL_PASS)
    if index in frame.used or has_word("quiet_call", name):
        return
    if name not in _FILLING and name not in _ANSWERING and name not in _ENDING and name != "abort":
        frame.marks |= Mark.ACTS * bool(made.tags & Tag.INPUT)
        frame.step(effect=ALL_ACTED)
    if made.tags & Tag.CALLER or any(one.tags & Tag.REQUEST for one in call.arguments):
        # It is called for what it may raise.
        is_test = any(
            word in name.lower() for word in ("check", "ensure", "require", "assert", "verify", "auth")
        )
        frame.tie(index, made.inputs if is_test else frozenset())


def _is_dangerous(frame: Frame, dotted: str) -> bool:
    library = frame.program.library
    rows = library.behaviour(dotted) if dotted else None
    return rows is not None and any(library.by_bit[bit].id not in _HARMLESS_SINKS for _, bit in rows.sinks)


def _opens_to_write(call: Call) -> bool:
    mode = call.keyword("mode") or (call.positional[1] if call.positional[1:] else UNKNOWN)
    return any(text[:1] in ("w", "a", "x") for text in mode.texts)


def _ends_the_request(frame: Frame, call: Call) -> bool:
    """As Tornado's `self.redirect(url)` does, provided that nothing follows it."""
    is_own = call.receiver.tags & (Tag.CONTEXT | Tag.REQUEST) if call.receiver else call.name == "disconnect"
    if call.name == "finish" and frame.unit.short_name != "prepare":
        return False
    if not is_own or (call.name == "set_status" and not responses.of_call(call)):
        return False
    block = frame.body.blocks[frame.block]
    later = [frame.code[index] for index in block.body if index > call.at]
    if later and later[-1].op is Op.JUMP:
        later += [frame.code[index] for index in frame.body.blocks[block.successors[0]].body]
    calls = [one.name for one in later if one.op in CALLS]
    # A status alone does not stop Tornado from going on to the handler.
    is_unfinished = call.name == "set_status" and frame.unit.short_name == "prepare" and "finish" not in calls
    is_last = _ANSWERING.issuperset(calls) and not is_unfinished
    return is_last and bool(later) and later[-1].op is Op.RETURN


def _of_request(frame: Frame, call: Call) -> Value | None:
    name, owner, first = call.name, call.receiver, call.positional[0] if call.positional else UNKNOWN
    if has_word("identity_call", name) or (name == "authenticate" and first.tags & Tag.CALLER):
        return identity(Tag.COOKIE * ("cookie" in name))
    if name in ("Request", "HTTPConnection", "WebSocket") and first.tags & (Tag.CONTEXT | Tag.HEADERS):
        return REQUEST
    if name == "Headers" and call.keyword("scope"):
        return part(frame, REQUEST, "headers")
    if name == "get_session" and first.tags & Tag.REQUEST:
        return part(frame, first, "session")
    if owner is None:
        return None
    if name == "pop" and owner.tags & Tag.FIELDS and call.at not in frame.used:
        frame.values[frame.code[call.at].args[0]] = owner.tagged(Tag.FILTERED)
    if name in _GETTERS and owner.tags & KEYED and call.positional:
        found = looked_up(frame, call.at, owner, first, is_required=False)
        default = call.positional[1] if call.positional[1:] else None
        return joined([(found, EVERYONE), (default, EVERYONE)]) if default and default.truthy else found
    if name in _ARGUMENTS:
        return looked_up(frame, call.at, an_input("", Tag.FIELDS), first, is_required=False)
    if name == "get_cookie":
        cookies = Value(tags=Tag.HEADERS | Tag.COOKIE)
        return looked_up(frame, call.at, cookies, first, is_required=False)
    if name in ("lower", "upper") and owner.tags & Tag.ROUTE and owner.texts:
        return constant(getattr(owner.texts[0], name)()).tagged(Tag.ROUTE)
    if name in _SAME_RECEIVER:
        return owner if owner.tags else UNKNOWN
    if owner.tags & Tag.FIELDS and name in ("items", "keys"):
        frame.tests_fields |= bool(owner.tags & Tag.FILTERED)
        return derived([owner]).tagged(Tag.FIELD_NAME)
    if owner.tags & Tag.REQUEST:
        found = part(frame, owner, name) or UNKNOWN
        frame.marks |= Mark.READS_FORM * bool(call.keyword("force", "silent"))
        return found
    if owner.tags & Tag.IDENTITY:
        if has_word("privilege", name) or owner.tags & Tag.PRIVILEGE:
            frame.privileges.update(text for one in call.arguments for text in named_by(one))
        key = next(iter(first.texts), "") if name in _GETTERS else name
        return as_part_of_caller(owner, key, *call.arguments)
    if name == "validate_on_submit" or (name in ("is_valid", "validate") and owner.tags & Tag.BODY):
        return boolean(UNSAFE, EVERYONE, [owner.tagged(Tag.INPUT)])
    if name in ("startswith", "endswith") and owner.tags & Tag.ROUTE and owner.texts:
        affixes = tuple(named_by(first))
        holds = getattr(owner.texts[0], name)(affixes)
        return constant(holds).tagged(Tag.ROUTE) if affixes else None
    return None


def _of_builtin(frame: Frame, call: Call) -> Value | None:
    name, given = call.name, call.positional
    if call.receiver and name in _FILLING and not call.receiver.tags & (KEYED | Tag.CALLER):
        container = frame.code[call.at].args[0]
        is_fields = name == "update" and any(one.tags & Tag.FIELDS for one in given)
        filled = derived(call.operands).tagged(Tag.FIELDS * is_fields)
        is_answer = name == "append" and filled.tags & Tag.ROUTE and not call.receiver.tags
        # For `any(path.startswith(one) for one in prefixes)`, whose one round tries all of them.
        frame.values[container] = replace(filled, atoms=(Items(given),)) if is_answer else filled
        return UNKNOWN
    if name == "cast" and len(given) == 2:
        return given[1]
    if name in _UNCHANGED and len(given) == 1:
        return (
            given[0]
            if given[0].tags or name in ("text", "dedent", "bool") or members_of(given[0])
            else UNKNOWN
        )
    if name == "any" and given and given[0].tags & Tag.ROUTE and (answer := members_of(given[0])):
        return answer.tagged(Tag.ROUTE)
    if name in ("any", "all") and given and given[0].tags & Tag.CALLER:
        is_privilege = given[0].tags & Tag.PRIVILEGE and not given[0].records
        return as_part_of_caller(given[0], "role") if is_privilege else boolean(SIGNED_IN, EVERYONE, given)
    if name in ("url_for", "reverse", "reverse_lazy", "resolve_url", "reverse_url") and given:
        return derived(given).tagged(
            Tag.FORBIDDEN * any(has_word("sign_in_page", one) for one in given[0].texts)
        )
    return None


def _result(frame: Frame, call: Call, dotted: str) -> Value:
    operands, name = call.operands, call.name
    made = derived(operands).tagged(matching(operands))
    if any(one.tags & Tag.REQUEST for one in call.arguments):
        made = made.tagged(Tag.INPUT | Tag.UNREAD)
    if name.endswith("Permission"):
        # Such an object is true if the caller has the permission, which it looks up itself.
        return made.tagged(Tag.PRIVILEGE | Tag.UNREAD)
    if name[:1].isupper():
        is_bound = any(one.tags & Tag.BODY for one in call.arguments)
        return replace(made, falsy=0, none=0, tags=made.tags | Tag.BODY * is_bound)
    if name == "decode" and "jwt" in dotted:
        frame.marks |= Mark.VERIFIES * (not made.tags & Tag.CALLER)
        frame.refuse(call.at, passages(SIGNED_IN), made.tags)
        return identity(made.tags & Tag.COOKIE)
    if not any(one.tags & Tag.IDENTITY for one in call.arguments):
        return made
    if has_word("privilege", name) and not made.records:
        return as_part_of_caller(made, name)
    return without_anonymous(made)
