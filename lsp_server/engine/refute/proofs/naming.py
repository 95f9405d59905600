"""What instructions and files are called."""

from collections.abc import Iterator

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.imports import resolve_module
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, listed
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Lib, Namespace, Unit
from lsp_server.engine.resolve.text_index import mentioning
from lsp_server.workspace.snapshot import kind_of

_NAMING = (Op.GLOBAL, Op.ATTRIBUTE, Op.METHOD)


def library_name(meaning: Meaning | None) -> str:
    """Empty unless it certainly is that."""
    return meaning[0].name if meaning and len(meaning) == 1 and isinstance(meaning[0], Lib) else ""


def spellings(program: Program, unit: Unit, body: ir.Function) -> list[set[str]]:
    """For each instruction, all that it may be called. An optional import resolves to nothing certain."""
    meanings = references(program, unit, body)
    written = (
        one.name if one.op in _NAMING else one.value if one.op is Op.IMPORT else ""
        for one in body.instructions
    )
    return [_spelled(str(name or ""), meanings.get(index, ())) for index, name in enumerate(written)]


def annotations_of(body: ir.Function) -> Iterator[ir.Expression]:
    """Each part of each annotation. Libraries read them, and no instruction shows that use."""
    pending = [one.annotation for one in (*body.parameters, *body.fields) if one.annotation]
    while pending:
        yield (expression := pending.pop())
        pending += expression.parts


def is_opaque(expression: ir.Expression) -> bool:
    """Whether it may use any name, as a lambda may."""
    return expression.kind == "other" and expression.name != "..."


def stem_of(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]


def python_files_with(program: Program, word: str) -> list[str]:
    return [path for path in mentioning(program, word, False) if kind_of(path) == "python"]


@remembered()
def is_guessed(program: Program, importer: str, module: str) -> bool:
    """Whether the import may mean another module than the workspace's file that it is resolved to."""
    top = module.partition(".")[0]
    found = resolve_module(program, importer, top) if top else None
    if not isinstance(found, Namespace):
        return False
    whole = resolve_module(program, importer, module)
    if isinstance(whole, Namespace) and not f"{whole.base}/".startswith(f"{found.base}/"):
        return True  # It is another member's portion of a namespace package.
    root = found.base.rpartition("/")[0]
    project = f"/{root}".removesuffix("/src").rstrip("/")
    configured = [one.removeprefix("./").strip("/") for one in program.options.source_roots]
    is_on_path = f"/{importer}".startswith(f"{project}/") or root in configured
    folders = (
        path.removesuffix("/__init__.py").rpartition("/")[0] for path in listed(program, "top_level", top)
    )
    # A script puts its own folder first on the path, even if that is a package.
    return any(folder != root for folder in folders) or not is_on_path


def _spelled(written: str, meaning: Meaning) -> set[str]:
    dotted = {atom.name for atom in meaning if isinstance(atom, Lib)}
    return {written, *dotted, *(name.rpartition(".")[2] for name in dotted)} - {""}
