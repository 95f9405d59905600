"""The templates that a set of options brings into play."""

import difflib
from functools import cache, lru_cache

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.engine.facts import Options, TemplateFile, TemplateInfo
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.loading import shipped_libraries, shipped_templates
from lsp_server.engine.models.users_files import read_users_files
from lsp_server.engine.models.users_library import UsersLibrary

AUDITED_NULL_DEREF = "null_deref_audit"


def templates(options: Options) -> list[TemplateInfo]:
    return [
        TemplateInfo(
            t.id, t.title or t.id.replace("_", " "), t.cwe, t.severity, bool(t.sink), t.yields_to, t.impact
        )
        for t, _ in library_for(options).kinds.values()
    ]


def library_for(options: Options) -> Library:
    return _library(options.templates, options.trust_sanitizers)


def wanted_types(options: Options) -> frozenset[str]:
    """The claim types to report."""
    kinds = library_for(options).kinds
    if not options.only:
        return frozenset(name for name, kind in kinds.items() if not kind.template.on_request)
    wanted = frozenset("null_deref" if name == AUDITED_NULL_DEREF else name for name in options.only)
    for name in sorted(wanted - kinds.keys()):
        near = ", ".join(difflib.get_close_matches(name, kinds, n=3, cutoff=0))
        raise ClaimantError(
            f"There is no template {name}.", f"Try {near}.", code=ErrorCode.NOT_FOUND, field="template"
        )
    return wanted


@lru_cache(maxsize=8)
def _library(files: tuple[TemplateFile, ...], trust_sanitizers: bool) -> Library:
    shipped = _shipped_library()
    if not files:
        return shipped
    return UsersLibrary(shipped, read_users_files(files, shipped), is_trusted=trust_sanitizers)


@cache
def _shipped_library() -> Library:
    return Library(list(shipped_templates()), [], shipped_libraries())
