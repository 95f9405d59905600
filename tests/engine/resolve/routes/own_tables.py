"""Asks an application's framework for its route table. It uses nothing of Claimant's.

usage: python own_tables.py STATEMENTS OUTPUT

The statements run in the current folder, and leave a list of applications in `served`. Each row of the
output is a method, a path, the last name of the handler, and the route's name. A method of `*` is one that
the framework's table does not tell. What a framework adds by itself is left out: HEAD, OPTIONS, static
files, documentation and format suffixes.
"""

import inspect
import json
import os
import re
import sys
from pathlib import Path

VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")


def rows_of(application):
    for kind in type(application).__mro__:
        if reader := READERS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}"):
            return reader(application)
    return [("*", "", "", "")]


def is_own(function):
    """Whether the application defines it, and no library."""
    module = sys.modules.get(getattr(inspect.unwrap(function), "__module__", ""))
    return "site-packages" not in (getattr(module, "__file__", None) or "site-packages")


def name_of(function):
    function = inspect.unwrap(getattr(function, "func", function))
    return getattr(function, "__name__", "") if is_own(function) else ""


def by_verb(kind, path, name="", allowed=VERBS):
    for verb in VERBS:
        method = getattr(kind, verb, None)
        if method and verb in allowed and (verb not in ("head", "options") or is_own(method)):
            yield verb.upper(), path, name_of(method), name


def under(prefix, rows):
    return [(method, prefix + path, *rest) for method, path, *rest in rows]


def unanchored(pattern):
    return re.sub(r"^\^|(\$|\\Z)$", "", pattern)


def flask_rows(app):
    for rule in app.url_map.iter_rules():
        view = app.view_functions[rule.endpoint]
        kind = getattr(view, "view_class", None)
        if (rule.endpoint.rpartition(".")[2] in ("static", "root", "doc") and not is_own(view)) or not is_own(
            kind or view
        ):
            continue
        added = {"HEAD"} if "GET" in rule.methods and not hasattr(kind, "head") else set()
        methods = (
            rule.methods
            - added
            - ({"OPTIONS"} if getattr(rule, "provide_automatic_options", False) else set())
        )
        if rule.websocket:
            yield "WEBSOCKET", rule.rule, name_of(view), rule.endpoint
        elif kind and any(hasattr(kind, verb) for verb in VERBS):
            yield from by_verb(kind, rule.rule, rule.endpoint, [one.lower() for one in methods])
        else:
            handler = name_of(kind.dispatch_request if kind else view)
            yield from ((method, rule.rule, handler, rule.endpoint) for method in methods)


def socketio_rows(server):
    server = getattr(server, "server", server)
    for namespace, handlers in server.handlers.items():
        yield from (
            ("EVENT", f"{namespace.rstrip('/')}/{event}", name_of(one), "") for event, one in handlers.items()
        )
    for namespace, handlers in server.namespace_handlers.items():
        yield from (
            ("EVENT", f"{namespace.rstrip('/')}/{one[3:]}", one, "")
            for one in dir(handlers)
            if one[:3] == "on_"
        )


def django_rows(resolver, prefix="/"):
    for entry in getattr(resolver, "url_patterns", None) or getattr(resolver, "routes", ()):
        is_language = type(entry.pattern).__name__ == "LocalePrefixPattern"
        path = prefix + (
            "<language>/" if is_language and str(entry.pattern) else unanchored(str(entry.pattern))
        )
        if hasattr(entry, "url_patterns"):
            module = entry.urlconf_module
            is_library = entry.app_name == "admin" or "site-packages" in getattr(module, "__file__", "")
            yield from [("*", path, "", "")] if is_library else django_rows(entry, path)
        elif hasattr(entry.callback, "routes"):
            yield from django_rows(entry.callback, path)
        elif not re.search(r"<(drf_format_suffix:)?format>", path) and entry.name not in (
            "api-root",
            "openapi-json",
            "openapi-view",
        ):
            yield from django_view_rows(entry.callback, path, entry.name or "")


def django_view_rows(view, path, name):
    kind = getattr(view, "cls", None) or getattr(view, "view_class", None)
    operations = [
        one.cell_contents
        for one in getattr(view, "__closure__", None) or ()
        if hasattr(one.cell_contents, "operations")
    ]
    if operations:  # Ninja's, whose variable parts are written in braces.
        path = path.translate(str.maketrans("<>", "{}"))
        for operation in operations[0].operations:
            yield from ((method, path, name_of(operation.view_func), "") for method in operation.methods)
    elif consumer := getattr(view, "consumer_class", None):
        yield from (
            ("WEBSOCKET", path, one, name)
            for one in ("connect", "receive", "receive_json")
            if one in vars(consumer)
        )
    elif actions := getattr(view, "actions", None):
        allowed = [verb for verb in actions if verb in kind.http_method_names]
        yield from ((verb.upper(), path, name_of(getattr(kind, actions[verb])), name) for verb in allowed)
    elif kind and kind.__qualname__.endswith("WrappedAPIView"):
        yield from (
            (verb.upper(), path, kind.__name__, name) for verb in kind.http_method_names if verb != "options"
        )
    elif kind and (found := list(by_verb(kind, path, name, kind.http_method_names))):
        yield from found
    elif getattr(view, "__module__", "") != "django.views.static":
        yield "*", path, name_of(kind.dispatch if kind else view), name


def channels_rows(router):
    for inner in router.application_mapping.values():
        while hasattr(inner, "inner") or hasattr(inner, "application"):
            inner = getattr(inner, "inner", None) or inner.application
        yield from django_rows(inner)


def starlette_rows(app):
    routes = app.routes
    if hasattr(routing := sys.modules.get("fastapi.routing"), "iter_route_contexts"):
        routes = routing.iter_route_contexts(routes)  # Newer versions keep included routers whole.
    for route in routes:
        route = getattr(route, "starlette_route", None) or route
        own = getattr(route, "original_route", route)
        if type(own).__name__ == "Mount":
            inner = own._base_app
            yield from under(route.path, rows_of(inner))
        elif inspect.isclass(route.endpoint) and hasattr(route.endpoint, "on_receive"):
            defined = [one for one in ("on_connect", "on_receive") if one in vars(route.endpoint)]
            yield from (("WEBSOCKET", route.path, one, route.name) for one in defined)
        elif inspect.isclass(route.endpoint):
            yield from by_verb(route.endpoint, route.path, route.name)
        elif is_own(route.endpoint):
            methods = set(getattr(own, "methods", None) or ["WEBSOCKET"])
            methods -= {"HEAD"} if "GET" in methods else set()
            yield from ((method, route.path, name_of(route.endpoint), route.name) for method in methods)


def aiohttp_rows(app):
    for resource in app.router.resources():
        if inner := resource.get_info().get("app"):
            yield from aiohttp_rows(inner)
            continue
        for route in resource:
            if inspect.isclass(route.handler):
                yield from by_verb(route.handler, resource.canonical, resource.name or "")
            elif route.method != "HEAD":
                yield route.method, resource.canonical, name_of(route.handler), resource.name or ""


def tornado_rows(app):
    import tornado.web

    hosts = [rule.target for rule in app.default_router.rules if rule.target is not app.wildcard_router]
    for rule in (rule for router in (*hosts, app.wildcard_router) for rule in router.rules):
        kind, path = rule.target, "/" + unanchored(rule.matcher.regex.pattern).removeprefix("/")
        if hasattr(kind, "on_message"):
            yield from (
                ("WEBSOCKET", path, one, rule.name or "")
                for one in ("open", "on_message")
                if one in vars(kind)
            )
            continue
        defined = [
            verb
            for verb in VERBS[:-1]
            if getattr(kind, verb) is not getattr(tornado.web.RequestHandler, verb)
        ]
        yield from list(by_verb(kind, path, rule.name or "", defined)) or [("*", path, "prepare", "")]


def bottle_rows(app):
    yield from ((one.method, one.rule, name_of(one.callback), one.name or "") for one in app.routes)


def sanic_rows(app):
    for route in app.router.routes:
        path = "/" + route.raw_path.lstrip("/")
        if kind := getattr(route.handler, "view_class", None):
            yield from by_verb(kind, path)
        elif route.extra.websocket:
            yield "WEBSOCKET", path, route.handler.__name__.removeprefix("websocket_handler_"), ""
        else:
            yield from ((method, path, name_of(route.handler), "") for method in route.methods)


def graphql_rows(schema):
    schema = getattr(schema, "graphql_schema", None) or getattr(schema, "_schema", schema)
    for kind in ("query", "mutation", "subscription"):
        for name, field in getattr(getattr(schema, f"{kind}_type"), "fields", {}).items():
            resolver = field.subscribe or field.resolve
            if definition := (field.extensions or {}).get("strawberry-definition"):
                resolver = definition.base_resolver.wrapped_func
            yield kind.upper(), name, name_of(getattr(resolver, "__func__", resolver)), ""


def mcp_rows(server):
    resources = server._resource_manager
    for one in server._tool_manager.list_tools():
        yield "TOOL", one.name, name_of(one.fn), ""
    for one in server._prompt_manager.list_prompts():
        yield "PROMPT", one.name, name_of(one.fn), ""
    for uri, one in (*resources._resources.items(), *resources._templates.items()):
        yield "RESOURCE", uri, name_of(one.fn), ""
    for route in server._custom_starlette_routes:
        yield from ((method, route.path, name_of(route.endpoint), "") for method in route.methods - {"HEAD"})


def connexion_rows(app):
    app.middleware._build_middleware_stack()
    for method, path, handler, _ in flask_rows(app.app):
        yield method, re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", path), handler, ""


READERS = {
    "connexion.FlaskApp": connexion_rows,
    "flask.Flask": flask_rows,
    "quart.Quart": flask_rows,
    "flask_socketio.SocketIO": socketio_rows,
    "socketio.BaseServer": socketio_rows,
    "django.URLResolver": django_rows,
    "channels.ProtocolTypeRouter": channels_rows,
    "starlette.Starlette": starlette_rows,
    "starlette.Router": starlette_rows,
    "aiohttp.Application": aiohttp_rows,
    "tornado.Application": tornado_rows,
    "bottle.Bottle": bottle_rows,
    "sanic.Sanic": sanic_rows,
    "graphene.Schema": graphql_rows,
    "strawberry.Schema": graphql_rows,
    "graphql.GraphQLSchema": graphql_rows,
    "mcp.MCPServer": mcp_rows,
}

if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())
    names = {"__name__": "loader"}
    _, statements, output = sys.argv
    exec(statements, names)
    rows = sorted({tuple(row) for one in names["served"] for row in rows_of(one)})
    Path(output).write_text(json.dumps(rows), encoding="utf-8")
    os._exit(0)  # The application may have started threads.
