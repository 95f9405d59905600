"""Functions that build a URL from parts."""

from lsp_server.engine.languages.places import HOLE, fixes_host
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import restated
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, constant, only_string, pattern_of
from lsp_server.engine.taint.library import sanitizers
from lsp_server.engine.taint.python import objects, strings

_QUERY_ENCODING = "urllib.parse.urlencode"


def joined(frame: Frame, name: str, arguments: Arguments) -> Value:
    """A test of the result says nothing of the second part: `///host` joins to the base's host."""
    base, url = arguments.pick([0, "base"]), arguments.pick([1, "url"])
    return Value(UNKNOWN.atoms, frame.derived(frame.all_taints([*url, *base]), "joined to a URL"))


def from_parts(frame: Frame, name: str, arguments: Arguments) -> Value:
    """The path follows a slash only where there is a host."""
    given = arguments.get(0) or UNKNOWN
    frame.need(given, Need.SHAPE)
    parts = objects.known_elements(frame, given)
    if parts is None or len(parts) < 3:
        return Value(UNKNOWN.atoms, frame.derived(frame.deep_taints(given), f"through {name}()"))
    scheme, host, path, *others = parts
    authority = [] if only_string(host) == "" else [scheme, constant("://"), host, constant("/")]
    return strings.concatenate(frame, [*authority, path, constant("?"), *others])


def with_query(frame: Frame, name: str, arguments: Arguments) -> Value:
    """The first argument, with the others encoded after a `?`."""
    url = arguments.get([0, "url"]) or UNKNOWN
    query = frame.all_taints([one for one in arguments.values() if one is not url])
    query = sanitizers.sanitized_by(frame, _QUERY_ENCODING, query)
    encoded = Value(UNKNOWN.atoms, restated(query, safe=frame.library.placed["url"]))
    is_absolute = all(fixes_host((pattern_of(atom) or HOLE) + "?") for atom in url.atoms)
    return strings.concatenate(frame, [url, constant("?" if is_absolute else "/?"), encoded])
