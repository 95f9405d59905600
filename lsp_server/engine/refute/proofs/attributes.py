"""The assignments of an attribute of `self`, in a class that only a test runner or a build instantiates."""

import re
from fnmatch import fnmatchcase

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.refute.proofs.development import is_development_file
from lsp_server.engine.refute.proofs.rows import allow_lists
from lsp_server.engine.refute.proofs.uses import Use, assignable_by_string
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, functions_of, has_errors, listed, signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.text_index import text_of

_REFLECTION = re.compile(r"metaclass|setattr|\bvars\(|__dict__|__getattr|__init_sub")


@remembered()
def assignments_of(program: Program, owner: Unit, name: str) -> list[Use] | None:
    """Each instruction's last operand is a value that it may have. None if it may have others."""
    family = {
        relative
        for one in (owner, *classes.descendants(program, owner))
        for relative in classes.ancestors(program, one)
    }
    files = sorted({one.path for one in family})
    if name.startswith("__") or not all(_is_closed(program, one) for one in sorted(family)):
        return None
    if any(name in assignable_by_string(program, path) for path in files):
        return None
    found: list[Use] = []
    for path in sorted({*files, *listed(program, "stored", name)}):
        stores = _stores_in(program, path, name)
        if path not in files and (not stores or not all(_is_on_self(program, *store) for store in stores)):
            return None
        found += [store for store in stores if path in files]
    for one in sorted(family):
        code = functions_of(program, one.path)[one.name].instructions
        found += [(one, index) for index, each in enumerate(code) if (each.op, each.name) == (Op.BIND, name)]
    return found


def _is_closed(program: Program, unit: Unit) -> bool:
    head, known = signature(program, unit), allow_lists().development.base_classes
    bases = classes.library_bases(program, unit)
    return (
        is_development_file(program, unit.path)
        and not (head is None or head.decorators or has_errors(program, unit.path))
        and not _REFLECTION.search(text_of(program, unit.path))
        and all(any(fnmatchcase(base, pattern) for pattern in known) for base in bases)
    )


def _stores_in(program: Program, path: str, name: str) -> list[Use]:
    return [
        (Unit(path, key), index)
        for key, body in functions_of(program, path).items()
        for index, one in enumerate(body.instructions)
        if (one.op, one.name) == (Op.STORE_ATTRIBUTE, name)
    ]


def _is_on_self(program: Program, unit: Unit, index: int) -> bool:
    body = functions_of(program, unit.path)[unit.name]
    return body.instructions[index].args[0] == 0 and classes.receiver(program, unit, body) is not None
