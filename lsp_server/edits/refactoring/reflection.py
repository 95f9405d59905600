"""Code that reaches a symbol without spelling it: computed lookups, listings and conventions."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lsp_server.edits.refactoring.change import Caveat
from lsp_server.edits.refactoring.codebase import Codebase, Symbol, caveat_at
from lsp_server.edits.refactoring.mentions import Mention
from lsp_server.edits.refactoring.standard import is_distinctive
from lsp_server.edits.refactoring.uses import Uses

_NAME_START = re.compile(r"[\"'](\w{3,})(?:[\"']\s*\+|%[s(]|\{|(?<=_)[\"'])")
_NAME_END = re.compile(r"(?:\+\s*[\"']|%s|\})(_\w{2,})[\"']")
_COMPUTED_NAME = r"\s*,(?!\s*[\"']\w+[\"']\s*[,)])"
_ANY_LOOKUP = re.compile(rf"getattr\(\s*[\w.()]+{_COMPUTED_NAME}")
# With a second argument, the code has a namespace of its own.
_EVAL_IN_PLACE = r"\b(?:eval|exec)\((?:[^,()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\)"
_NEAR_LINES = 40
_LISTINGS = [
    # Each starts with a literal, to which the search can skip.
    *(
        re.compile(rf"{lister}\((?<!\w{lister}\()(?:\w+\.)*(\w+)[,)]")
        for lister in ("vars", "dir", "getmembers")
    ),
    re.compile(r"\.__dict__"),
]
_EXEC = re.compile(r"exec\((?<![\w.]exec\()")
_LAST_WORD = re.compile(r"\w*$")
_SIGNATURE_READERS = ("inspect.signature", "import signature", "getfullargspec(", ".co_argcount")
_CONVENTIONAL = re.compile(
    r"pytest_\w+|pytestmark|collect_ignore\w*|(?:setup|teardown)_(?:module|function|class|method)"
    r"|(?:setUp|tearDown)Module|load_tests|Command|Migration|urlpatterns|app_name|application"
)


def computed_lookups(
    codebase: Codebase, symbol: Symbol, uses: Uses, mentions: Sequence[Mention], homes: set[str]
) -> Iterator[tuple[Caveat, bool]]:
    """Lookups by a name that is made at run time, each with whether it is likely to be this name."""
    name, is_member = symbol.name, symbol.scope.is_class
    modules = "|".join(
        re.escape(codebase.resolver.module_name(path).rpartition(".")[2]) for path in sorted(homes)
    )
    holder = (
        r"self|cls|type\(self\)|self\.__class__"
        if is_member
        else rf"(?:\w+\.)*(?:{modules})|sys\.modules\[\w+\]"
    )
    direct = rf"getattr\(\s*(?:{holder}){_COMPUTED_NAME}"
    at_home = re.compile(direct if is_member else rf"{direct}|\bglobals\(\)|{_EVAL_IN_PLACE}")
    strings = [one for one in mentions if one.kind == "text" and _may_be_passed(one, name)]
    is_orphan = not uses.is_read or _has_unused_siblings(codebase, symbol)
    for path in codebase.paths:
        text = codebase.snapshot.files[path].text
        if path not in homes and "getattr(" not in text:
            continue
        is_named = any(one.source.path == path or is_distinctive(name) for one in strings)
        pattern = at_home if path in homes else None if is_member else re.compile(direct)
        places = [*pattern.finditer(text)] if pattern else []
        for found in places:
            starts, ends = _affixes(text, found.start())
            is_any = not (starts or ends) and (is_orphan or is_named or (is_member and bool(strings)))
            yield _lookup(path, found, name), is_any or name.startswith(starts) or name.endswith(ends)
        for found in _ANY_LOOKUP.finditer(text) if is_member and not places else ():
            starts, line = _affixes(text, found.start())[0], text.count("\n", 0, found.start())
            is_near = any(
                is_distinctive(name)
                or (one.source.path == path and abs(one.node.lineno - line) < _NEAR_LINES)
                for one in strings
            )
            if (is_near and not starts) or (
                is_orphan and name.startswith(starts) and "(self" not in found[0]
            ):
                yield _lookup(path, found, name), True


def _lookup(path: str, found: re.Match[str], name: str) -> Caveat:
    caveat = f"`{found[0].partition('(')[0]}` takes a computed name, which could be `{name}`"
    return caveat_at(path, found.string, found.start(), caveat)


def _may_be_passed(mention: Mention, name: str) -> bool:
    parent, text = mention.source.index.parent[mention.node], str(mention.node.value)
    is_key = text == name and not isinstance(parent, ast.Compare | ast.Subscript | ast.JoinedStr)
    return is_key or f"{{{name}}}" in text or f"%({name})" in text


def _affixes(text: str, offset: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The starts and the ends from which a name may be built, in the function of a lookup."""
    near = text[text.rfind("def ", 0, offset) + 1 : offset] + text[offset:].partition("\n")[0]
    return tuple(_NAME_START.findall(near)), tuple(_NAME_END.findall(near))


def _has_unused_siblings(codebase: Codebase, symbol: Symbol) -> bool:
    """Whether most methods that are named like it are never spelled after a dot, as handlers are not."""

    def style(name: str) -> str:
        return "upper" if name.isupper() else name.rpartition("_")[0].strip("_").partition("_")[0]

    if not (symbol.scope.is_class and style(symbol.name)):
        return False
    alike = [name for name in symbol.scope.bindings if style(name) == style(symbol.name)]
    texts = [codebase.snapshot.files[path].text for path in codebase.paths]
    used = Counter(any(f".{name}" in text for text in texts) for name in alike)
    return used[False] > max(used[True], 1)


def code_in_strings(
    codebase: Codebase, symbol: Symbol, mentions: Sequence[Mention], homes: set[str]
) -> Iterator[Caveat]:
    """Templates and format strings, lists of a module's names, and text that the workspace may `exec`."""
    name, is_member = re.escape(symbol.name), symbol.scope.is_class
    strings = [one for one in mentions if one.kind == "text"]
    field = re.compile(rf"\{{[{{%][^{{}}]*\.{name}\b|\{{[\w.]*\.{name}[}}:!.]")
    code = re.compile(rf"\.{name}\b" if is_member else rf"(?<![\w.]){name}\(|import .*\b{name}\b")
    texts = {path: codebase.snapshot.files[path].text for path in codebase.paths if "test" not in path}
    generates_code = any(map(_EXEC.search, texts.values()))
    # Such a name may be put together, as in f"load_all{suffix}" where "_async" is a string too.
    for cut in (found.start() for found in re.finditer("_", symbol.name) if generates_code):
        start, end = symbol.name[:cut], symbol.name[cut:]
        for path, text in texts.items() if "_" in start.strip("_") else ():
            if f"{start}{{" in text and (f"'{end}'" in text or f'"{end}"' in text):
                yield caveat_at(
                    path, text, text.index(f"{start}{{"), f"this string may spell `{symbol.name}`"
                )
    for mention in strings:
        source, text = mention.source, str(mention.node.value)
        is_listed = text == symbol.name and isinstance(
            source.index.parent[mention.node], ast.List | ast.Tuple | ast.Set
        )
        is_generated = (
            generates_code
            and "test" not in source.path
            and not isinstance(source.statement_of(mention.node), ast.Raise)
        )
        if (field.search(text) if is_member else is_listed and source.path in homes) or (
            is_generated and (code.search(text) or is_distinctive(symbol.name))
        ):
            yield mention.caveat(f"this string seems to be code that uses `{symbol.name}`, and is left alone")


def listings_of(codebase: Codebase, paths: Iterable[str]) -> Iterator[Caveat]:
    """Code that goes through all the names of one of these modules."""
    modules = {codebase.resolver.module_name(path).rpartition(".")[2] for path in paths}
    for other in codebase.paths:
        text = codebase.snapshot.files[other].text
        for found in (found for listing in _LISTINGS for found in listing.finditer(text)):
            [module, *_] = found.groups() or _LAST_WORD.findall(
                text[max(found.start() - 80, 0) : found.start()]
            )
            if module in modules and re.search(rf"import\b.*\b{module}\b|^ +{module},$", text, re.MULTILINE):
                yield caveat_at(other, text, found.start(), f"this goes through every name of {module}")


def signature_readers(codebase: Codebase, uses: Uses) -> Iterator[Caveat]:
    """Code that may count a function's parameters, and so notice even one that has a default."""
    texts = (codebase.snapshot.files[path].text for path in codebase.paths)
    if not any(reader in text for text in texts for reader in _SIGNATURE_READERS):
        return
    for caveat in listings_of(codebase, uses.homes):
        yield caveat._replace(text=f"{caveat.text}, in a workspace that inspects signatures")
    for source, node in uses.code:
        parent = source.index.parent[node]
        callee = ast.unparse(parent.func) if isinstance(parent, ast.Call) and node in parent.args else ""
        if callee.endswith(("signature", "argspec")) or getattr(parent, "attr", "") == "__code__":
            yield source.caveat(node, "this reads the function's signature")


def handlers_named_after(codebase: Codebase, class_name: str) -> Iterator[Caveat]:
    """Such as `visit_Case`, where something turns a class's name into a method's."""
    handler = re.compile(rf"\b(\w+_){re.escape(class_name)}\b(?=\(| =)", re.IGNORECASE)
    files = {path: codebase.snapshot.files[path].text for path in codebase.paths}
    dispatching = (text for text in files.values() if "getattr(" in text and "__name__" in text)
    starts = {start for text in dispatching for start in _NAME_START.findall(text)}
    for path, text in files.items() if starts else ():
        for found in handler.finditer(text) if f"_{class_name.lower()}" in text.lower() else ():
            if found[1] in starts:
                yield caveat_at(path, text, found.start(), f"`{found[0]}` may be found by the class's name")


def mangled_after(codebase: Codebase, class_name: str) -> Iterator[Caveat]:
    """Such as `_Cart__items`, which is how other code reaches a private name."""
    mangled = re.compile(rf"_{re.escape(class_name.lstrip('_'))}__\w+")
    for path in codebase.paths:
        text = codebase.snapshot.files[path].text
        for found in mangled.finditer(text):
            if not text[found.start() - 1 : found.start()].isalnum():
                yield caveat_at(path, text, found.start(), f"`{found[0]}` is made from the class's name")


def found_by_convention(symbol: Symbol, uses: Uses) -> Iterator[Caveat]:
    """Test runners and frameworks look for some names, and read settings that no code of ours does."""
    source, name, first = symbol.source, symbol.name, symbol.bindings[0]
    is_unread = not uses.is_read
    if is_unread and _CONVENTIONAL.fullmatch(name):
        yield source.caveat(first, f"a test runner or a framework finds `{name}` by its name")
    elif is_unread and not symbol.scope.parent and isinstance(first, ast.Name) and not name.startswith("_"):
        yield source.caveat(first, f"nothing in the workspace reads `{name}`, so it is there for other code")
