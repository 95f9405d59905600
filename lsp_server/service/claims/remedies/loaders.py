"""Loading YAML as plain data."""

import ast

from lsp_server.claimants.sightings import text_at
from lsp_server.service.claims.remedies.site import Remedy, Site, TextEdit

_SAFE_FORMS = {
    f"yaml.{prefix}load{suffix}": f"safe_load{suffix}"
    for prefix in ("", "unsafe_", "full_")
    for suffix in ("", "_all")
}


def load_safely(site: Site) -> Remedy | None:
    call, safe = site.call, _SAFE_FORMS.get(site.callee)
    if safe is None or not isinstance(call.func, ast.Attribute) or site.holds_comment(call):
        return None
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    stream = call.args[0] if call.args else named.get("stream")
    if stream is None or isinstance(stream, ast.Starred) or not named.keys() <= {"stream", "Loader"}:
        return None
    module, document = (text_at(site.span(node), site.source) for node in (call.func.value, stream))
    return Remedy(
        f"Use yaml.{safe}", (TextEdit(site.span(call), f"{module}.{safe}({document})"),), removes_sink=True
    )
