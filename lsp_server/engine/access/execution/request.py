"""What the parts of a request are: the caller, a credential, or plain input.

The frameworks name these parts much alike, so they are known by name on any request object.
"""

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution.frame import Frame
from lsp_server.engine.access.execution.summaries import Mark
from lsp_server.engine.access.execution.values import (
    UNKNOWN,
    Tag,
    Value,
    an_input,
    an_object,
    derived,
    identity,
    matching,
)
from lsp_server.engine.access.execution.worlds import (
    ADMINISTRATOR,
    ANONYMOUS,
    EVERYONE,
    GET,
    SIGNED_IN,
    UNSAFE,
    USER,
    passages,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.annotations import last_name

REQUEST = an_object(Tag.REQUEST)
ENTRY = an_object(Tag.INPUT | Tag.ENTRY | Tag.FIELDS)
_CONTEXT = an_object(Tag.CONTEXT)
_SESSION = Value(tags=Tag.SESSION | Tag.COOKIE | Tag.UNREAD)
_HEADERS = Value(tags=Tag.HEADERS | Tag.INPUT | Tag.UNREAD)
_FIELDS = an_input("", Tag.FIELDS)
_BODY = Value(UNSAFE, EVERYONE, 0, 0, Tag.INPUT | Tag.FIELDS | Tag.BODY)
ANY_USER = Value(EVERYONE, 0, 0, 0, Tag.IDENTITY | Tag.CALLER | Tag.COOKIE)
"""As in Django and Flask-Login, where the anonymous have a user object too."""

TENANT = Value(tags=Tag.TENANT)

GLOBALS = {
    "flask.request": REQUEST,
    "bottle.request": REQUEST,
    "flask.g": _CONTEXT,
    "flask.session": _SESSION,
}
_OF_REQUEST = {
    **dict.fromkeys(("headers", "META", "environ"), _HEADERS),
    **dict.fromkeys(("cookies", "COOKIES"), _HEADERS.tagged(Tag.COOKIE)),
    **dict.fromkeys(("args", "GET", "values", "query_params", "query", "params"), _FIELDS),
    **dict.fromkeys(("view_args", "path_params", "match_info"), ENTRY),
    **dict.fromkeys(("form", "POST", "post", "files", "FILES", "json", "get_json", "data", "body"), _BODY),
    **dict.fromkeys(("state", "ctx", "scope"), _CONTEXT),
    **dict.fromkeys(("app", "settings", "config"), UNKNOWN),
    **dict.fromkeys(("remote_addr", "remote_ip", "client", "remote"), an_input("", Tag.UNREAD)),
    "session": _SESSION,
    "method": an_object(Tag.METHOD),
    "request": REQUEST,
}
_OF_VIEW = {"request": REQUEST, "context": REQUEST, "kwargs": ENTRY, "path_kwargs": ENTRY, "scope": _CONTEXT}
_ROUTE = frozenset(("path", "path_info", "endpoint", "blueprint", "url_rule", "resolver_match", "url"))
_ROUTE |= {"uri", "full_path", "get_full_path", "rel_url", "base_url"}
_REQUEST_NAMES = frozenset(("request", "req", "websocket", "ws"))
_REQUEST_TYPES = frozenset(("Request", "HttpRequest", "WebSocket", "HTTPConnection"))


def parameter(declared: ir.Parameter) -> Value:
    """What a framework passes for it."""
    name, kind = declared.name, last_name(declared.annotation) if declared.annotation else ""
    if declared.kind in ("*", "**") or name == "view_kwargs":
        return ENTRY
    if name == "environ":
        return _HEADERS
    if name in ("view_func", "view_function"):
        return Value(tags=Tag.ROUTE)
    if name in _REQUEST_NAMES or kind in _REQUEST_TYPES:
        return REQUEST
    if name in ("self", "cls", "handler", "view", "info", "ctx", "context", "scope"):
        return _CONTEXT
    return an_input(name, Tag.FIELDS if kind.lower() == "dict" else 0)


def part(frame: Frame, owner: Value, name: str) -> Value | None:
    """An attribute of the request, or of another object that lives as long."""
    if stored := frame.recall(name):
        return stored
    is_request = owner.tags & Tag.REQUEST
    if is_request and name in _ROUTE:
        frame.marks |= Mark.READS_ROUTE
        return frame.recall(f"<{name}>") or Value(tags=Tag.ROUTE)
    if name == ("method" if is_request else "action"):
        frame.marks |= Mark.READS_METHOD
        if stored := frame.recall(f"<{name}>"):
            return stored
    if found := (_OF_REQUEST if is_request else _OF_VIEW).get(name):
        is_json = name in ("json", "get_json")
        frame.marks |= Mark.READS_JSON if is_json else Mark.READS_FORM if found is _BODY else 0
        return found
    if has_word("tenant", name):
        return TENANT
    if has_word("identity_attribute", name):
        if name.lower().startswith(("auth", "api", "access", "credentials")):
            return identity()
        return ANY_USER if is_request and name == "user" else identity(Tag.COOKIE)
    return an_input("") if is_request else None


def looked_up(frame: Frame, index: int, owner: Value, key: Value, *, is_required: bool) -> Value:
    """`owner[key]` or `owner.get(key)`, where the owner is a part of the request."""
    name = next(iter(key.texts), "")
    found = _entry(frame, owner, name, key)
    if is_required and found.tags & Tag.IDENTITY and found is not ANY_USER:
        frame.refuse(index, passages(SIGNED_IN), found.tags)
    return (
        replace(found, truthy=found.truthy & ~GET, tags=found.tags | Tag.BODY)
        if owner.tags & Tag.BODY
        else found
    )


def _entry(frame: Frame, owner: Value, name: str, key: Value) -> Value:
    cookie = owner.tags & Tag.COOKIE
    if owner.tags & (Tag.REQUEST | Tag.CONTEXT):
        # An ASGI scope has these as keys.
        is_of_scope = name in ("path", "method", "headers", "session")
        return part(frame, REQUEST if is_of_scope else owner, name) or UNKNOWN
    if has_word("csrf_token", name):
        return Value(tags=Tag.CSRF_TOKEN | Tag.INPUT)
    if owner.tags & Tag.SESSION:
        if name and not has_word("session_key", name):
            return Value(tags=Tag.UNREAD | cookie)
        return as_part_of_caller(
            replace(identity(cookie | matching([identity(), key])), inputs=key.inputs), name
        )
    if owner.tags & Tag.HEADERS and name in ("PATH_INFO", "REQUEST_METHOD"):
        return part(frame, REQUEST, "path" if name == "PATH_INFO" else "method") or UNKNOWN
    if owner.tags & Tag.HEADERS:
        return identity(cookie) if has_word("credential_header", name) else an_input(name, Tag.UNREAD)
    if has_word("credential_field", name):
        return identity()
    if name and owner.tags & Tag.ENTRY:
        frame.parts.add(name)
        is_present = name in (frame.recall("<parts>") or UNKNOWN).inputs
        return replace(an_input(name), falsy=0, none=0) if is_present else an_input(name)
    if name and not owner.inputs:
        return an_input(name, Tag.FIELDS)
    if owner.tags & Tag.ENTRY and key.constants:
        return _CONTEXT  # The first of a wrapper's `*args`.
    return replace(derived([owner, key]), tags=Tag.INPUT, inputs=owner.inputs | key.inputs | {name or "*"})


def as_part_of_caller(caller: Value, name: str, *given: Value) -> Value:
    """An attribute of the caller, or what one of its methods gives."""
    made = derived([caller, *given]).tagged(matching([caller, *given]))
    tags = made.tags | Tag.IDENTITY
    if has_word("signed_in", name):
        return Value(SIGNED_IN, ANONYMOUS, 0, 0, tags)
    if has_word("signed_out", name):
        return Value(ANONYMOUS, SIGNED_IN, 0, 0, made.tags)
    is_privilege = (has_word("privilege", name) or caller.tags & Tag.PRIVILEGE) and not caller.inputs
    # With an input or a record among its arguments, the answer is about that record.
    if is_privilege and (
        "role" in name or not any(one.records if "owner" in name else one.inputs for one in given)
    ):
        return Value(ADMINISTRATOR, ANONYMOUS | USER, 0, 0, tags | Tag.PRIVILEGE, (), made.inputs)
    return Value(SIGNED_IN, EVERYONE, EVERYONE, 0, tags, (), made.inputs, made.records)
