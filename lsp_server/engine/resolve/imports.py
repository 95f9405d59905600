"""Which module an import means. Sibling services often share module names, so the importer decides."""

import sys

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, listed, path_kind
from lsp_server.engine.resolve.symbols import Lib, Namespace, Unit

_FEWEST_COPIES = 3


@remembered()
def resolve_module(program: Program, importer: str, dotted: str) -> Namespace | Lib | None:
    """None where the import is ambiguous or names nothing."""
    folder = _parent(importer)
    parts = [part for part in dotted.split(".") if part]
    found: Namespace | Lib | None
    if dotted.startswith("."):
        for _ in range(len(dotted) - len(dotted.lstrip(".")) - 1):
            folder = _parent(folder)
        found = Namespace(folder)
    else:
        found = _top_level(program, folder, parts.pop(0))
        if found == Namespace(importer.removesuffix(".py")):
            found = Lib(dotted.partition(".")[0])
    for part in parts:
        if isinstance(found, Lib):
            found = Lib(program.library.member(found.name, part))
        elif found is not None:
            found = submodule(program, found, part)
    return found


def submodule(program: Program, package: Namespace, name: str) -> Namespace | None:
    base = _joined(package.base, name)
    if path_kind(program, base):
        return Namespace(base)
    # A namespace package has a portion in each member of the workspace.
    is_namespace = package.base and path_kind(program, package.base) == "folder"
    others = _portions(program, f"{package.base.rpartition('/')[2]}/{name}") if is_namespace else []
    others = [other for other in others if path_kind(program, _parent(other)) == "folder"]
    return Namespace(others[0]) if len(others) == 1 else None


def _portions(program: Program, ending: str) -> list[str]:
    return list(dict.fromkeys(base for _, base in listed(program, "portion", ending)))


@remembered()
def body_of(program: Program, namespace: Namespace) -> Unit | None:
    match path_kind(program, namespace.base):
        case "package":
            return Unit(_joined(namespace.base, "__init__.py"), "")
        case "module":
            return Unit(f"{namespace.base}.py", "")
    return None


@remembered()
def module_names(program: Program, path: str) -> tuple[str, ...]:
    """The dotted names that a file may be imported by: the one from its outermost package comes first."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    root = _source_root(program, _parent(path))
    usual = ".".join(parts[root.count("/") + 1 if root else 0 :])
    return tuple(dict.fromkeys([usual, *(".".join(parts[start:]) for start in range(len(parts)))]))


@remembered()
def _top_level(program: Program, folder: str, name: str) -> Namespace | Lib | None:
    library = Lib(program.library.member("", name))
    is_known = name in sys.stdlib_module_names or name in program.library.packages
    configured = [root.strip("/").removeprefix("./").rstrip(".") for root in program.options.source_roots]
    own = _source_root(program, folder)
    if is_known and not f"{folder}/".startswith(f"{own}/{name}/") and _holds_copies(program, own):
        return library
    # The folder of a script comes first, as it does for Python.
    roots = [own, *sorted(configured, key=lambda root: not folder.startswith(root))]
    if is_known and name not in sys.stdlib_module_names and path_kind(program, "src") == "folder":
        roots.append("src")  # A library's own repository, whose tests import it.
    if not is_known:
        above = [own]
        while above[-1]:
            above.append(_parent(above[-1]))
        roots += [root for one in above for root in (one, _joined(one, "src"))]
        while folder != own:
            roots.append(folder)
            folder = _parent(folder)
    kinds = [(base, path_kind(program, base)) for base in (_joined(root, name) for root in roots)]
    for wanted in (("package", "module"), () if is_known else ("folder",)):
        for base, kind in kinds:
            if kind in wanted:
                return Namespace(base)
    if is_known:
        return library
    bases = [
        path.removesuffix(".py").removesuffix("/__init__") for path in listed(program, "top_level", name)
    ]
    elsewhere = [base for base in bases if path_kind(program, _parent(base)) != "package"]
    if len(elsewhere) > 1:
        return None
    elsewhere = elsewhere or _portions(program, f"src/{name}")
    return Namespace(elsewhere[0]) if elsewhere and elsewhere[0] else library


@remembered()
def _holds_copies(program: Program, root: str) -> bool:
    """Whether libraries are vendored in it. To each other, they are still those libraries."""
    known = sorted(program.library.packages - sys.stdlib_module_names) if root else ()
    return sum(path_kind(program, f"{root}/{name}") == "package" for name in known) >= _FEWEST_COPIES


def _source_root(program: Program, folder: str) -> str:
    while folder and path_kind(program, folder) == "package":
        folder = _parent(folder)
    return folder


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def imported_name(instruction: ir.Instruction) -> str:
    """Of an IMPORT: the module with any leading dots, and then any member."""
    module, member = instruction.name, str(instruction.value or "")
    return f"{module}{member}" if module.endswith(".") or not member else f"{module}.{member}"
