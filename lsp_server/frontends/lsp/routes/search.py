"""Finding routes by what a user types: words, a method and a pattern, or a URL."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import unquote

from lsp_server.contracts.routes import Route
from lsp_server.frontends.lsp.routes.url_patterns import fits, fixed_characters

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_ORIGIN = re.compile(r"\w*:?//[^/]*|(?:localhost|[^/]*[.:][^/]*)(?=/)")
_HTTP_VERSION = re.compile(r"HTTP/[\d.]+")


@dataclass(frozen=True)
class RouteQuery:
    method: str | None
    words: tuple[str, ...]
    path: str | None
    """The path of the URL that it may be."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Also reads the request line of an access log."""
        words = [word.strip("\"'") for word in text.split()]
        words = [word for word in words if word and not _HTTP_VERSION.fullmatch(word)]
        # On its own, `delete` is more likely a part of a path.
        has_method = bool(words) and (words[0].upper() if len(words) > 1 else words[0]) in _METHODS
        method = words.pop(0).upper() if has_method else None
        path = _path_of(words[0]) if len(words) == 1 and "/" in words[0] else None
        return cls(method, tuple(word.casefold() for word in words), path)

    def allows_method_of(self, route: Route) -> bool:
        wanted = {self.method, "ANY", *["GET"] * (self.method == "HEAD")}
        return self.method is None or not wanted.isdisjoint(route.methods)


class Match(NamedTuple):
    route: Route
    is_by_url: bool
    """Whether the query is a URL that the route serves, and not text that the route contains."""


def search(routes: Iterable[Route], query: RouteQuery, text_of: Callable[[Route], str]) -> list[Match]:
    """The routes that serve the URL, the most specific first, and then those that contain every word."""
    serving: list[Match] = []
    containing: list[Match] = []
    catch_alls: list[Match] = []
    for route in filter(query.allows_method_of, routes):
        text = text_of(route).casefold()
        contains = all(word in text for word in query.words)
        if query.path is not None and route.path is not None and fits(route.path, query.path):
            is_specific = fixed_characters(route.path) or not query.path.strip("/")
            (serving if is_specific else catch_alls).append(Match(route, not contains))
        elif contains:
            containing.append(Match(route, False))
    serving.sort(key=lambda match: -fixed_characters(match.route.path or ""))
    # A catch-all fits whatever is typed, so it is of interest only where nothing else does.
    return [*serving, *containing] or catch_alls


def _path_of(url: str) -> str:
    address = re.split("[?#]", url, maxsplit=1)[0]
    origin = _ORIGIN.match(address)
    return "/" + unquote(address[origin.end() if origin else 0 :]).removeprefix("/")
