"""Loading YAML as plain data."""

import ast
import re

from lsp_server.edits.quick_fixes.definitions import definitions
from lsp_server.edits.quick_fixes.site import Rewrite, SinkCall, Unsupported, library_names
from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.source import Source, last_name

_UNSAFE_LOAD = re.compile(r"yaml\.(?:unsafe_|full_)?load(_all)?")
_STOCK_LOADER = re.compile(r"yaml\.(?:loader\.|cyaml\.)?(C?)(?:Unsafe|Full)?Loader")
# Each changes what a stock loader reads, or is a tag that only an unsafe loader knows.
_EXTENSION = re.compile(
    r"\badd_(?:multi_)?constructor\b|\badd_(?:implicit|path)_resolver\b|\bYAMLObject\b"
    r"|\byaml_(?:multi_)?constructors\b|\byaml_implicit_resolvers\b|!!python/|yaml\.org,2002:python/"
)


def load_safely(site: SinkCall) -> Rewrite:
    call, unsafe = site.call, _UNSAFE_LOAD.fullmatch(site.callee)
    given: dict[str | None, ast.expr] = dict(zip(("stream", "Loader"), call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords}
    if (
        not (unsafe and isinstance(call.func, ast.Attribute))
        or not {"stream"} <= given.keys() <= {"stream", "Loader"}
        or len(given) != len(call.args) + len(call.keywords)
        or isinstance(given["stream"], ast.Starred)
        or _uses_more_than_plain_data(site)
    ):
        raise Unsupported
    module, stream, suffix = (
        site.source.code(call.func.value),
        site.source.code(given["stream"]),
        unsafe[1] or "",
    )
    if "Loader" in given and _is_libyaml(site, given["Loader"]):
        title, code = "Use yaml.CSafeLoader", f"{module}.load{suffix}({stream}, Loader={module}.CSafeLoader)"
    else:
        title, code = f"Use yaml.safe_load{suffix}", f"{module}.safe_load{suffix}({stream})"
    return Rewrite(title, (site.replace(call, code),), removes_sink=True)


def _is_libyaml(site: SinkCall, loader: ast.expr) -> bool:
    """The two parsers accept different texts, so the loader must be a stock one of a known kind."""
    found = [_STOCK_LOADER.fullmatch(name) for name in library_names(site.codebase, site.source, loader)]
    kinds = {one[1] if one else None for one in found}
    if kinds not in ({""}, {"C"}):
        raise Unsupported
    return kinds == {"C"}


def _uses_more_than_plain_data(site: SinkCall) -> bool:
    if any(_EXTENSION.search(file.text) for file in site.codebase.snapshot.files.values()):
        return True
    return any(
        isinstance(node, ast.Call) and _may_write_tags(site, source, node)
        for source in site.codebase.mentioning("yaml", Change())
        for node in ast.walk(source.tree)
    )


def _may_write_tags(site: SinkCall, source: Source, call: ast.Call) -> bool:
    """`yaml.dump` writes a tuple or an object with a tag, and its text may come back as the input."""
    if not library_names(site.codebase, source, call.func) & {"yaml.dump", "yaml.dump_all"}:
        return False
    if any(one.arg == "Dumper" and last_name(one.value).endswith("SafeDumper") for one in call.keywords):
        return False
    return not (call.args and _was_loaded(site, source, call.args[0]))


def _was_loaded(site: SinkCall, source: Source, node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return all(_was_loaded(site, *one) for one in definitions(site.codebase, source, node))
    names = library_names(site.codebase, source, node.func) if isinstance(node, ast.Call) else set()
    return any(re.fullmatch(r"yaml\.\w*load(_all)?", name) for name in names)
