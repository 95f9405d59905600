"""Falcon serves the responders of a resource under the template that `add_route` is given."""

from collections.abc import Iterator
from itertools import product

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.declared.unjudged.served import Served, calls_named
from lsp_server.engine.resolve.routes.declared.views import VERBS
from lsp_server.engine.resolve.routes.values import Object, strings

GUARDS = "Falcon's middleware"


def served_in(program: Program, path: str) -> Iterator[Served]:
    for site in calls_named(program, path, ("add_route",)):
        given = site.evaluator.arguments(site.position)
        resources = [one.unit for one in given.pick([1, "resource"]) if isinstance(one, Object)]
        endings = [f"_{suffix}" if suffix else "" for suffix in strings(given.pick(["suffix"]))]
        for resource, ending, verb in product(resources, endings, (*VERBS, "WEBSOCKET")):
            if responder := classes.method(program, resource, f"on_{verb.lower()}{ending}"):
                for template in strings(given.pick([0, "uri_template"])):
                    yield Served((verb,), template, responder, resource, site.place)
