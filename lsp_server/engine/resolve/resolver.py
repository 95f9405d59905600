"""What other packages may ask about a program's names, classes and types."""

from collections.abc import Callable, Iterable
from functools import cached_property

from lsp_server.engine import ir
from lsp_server.engine.resolve import classes, imports, names
from lsp_server.engine.resolve.inference import Inference
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, imports_of
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Namespace, Unit

Annotations = Callable[[Unit, str], Iterable[tuple[Unit, str]]]
"""Gives the text of each annotation of a variable, or of a class's `self.name`, with the body that has it."""


class Resolver(Inference):
    """For one state of the program, outside any query."""

    def __init__(self, program: Program, annotations: Annotations = lambda owner, name: ()) -> None:
        """The IR keeps only the annotations of signatures and class bodies. `annotations` adds the rest."""
        super().__init__(program)
        self._annotations = annotations

    def declarations(self, owner: Unit, name: str) -> list[tuple[Unit, ir.Expression]]:
        written = [(unit, self.annotation(text)) for unit, text in self._annotations(owner, name)]
        return super().declarations(owner, name) + written

    def annotation(self, text: str) -> ir.Expression:
        from lsp_server.engine.languages.python import descriptions, syntax

        return descriptions.describe(syntax.Value(0, 0, text), is_type=True)

    def name(self, within: Unit, dotted: str) -> Meaning:
        return names.dotted_name(self.program, within, dotted)

    def defined(self, owner: Unit, name: str) -> Meaning:
        return names.defined(self.program, owner, name)

    def members(self, owners: Meaning, *attributes: str) -> Meaning:
        """What `owner.a.b` names. Of a class, only what its own body defines."""
        return names.attributes(self.program, owners, attributes)

    def imported(self, importer: str, module: str, member: str | None = None) -> Meaning:
        return names.imported(self.program, importer, module, member)

    def file_of(self, atom: Atom) -> str | None:
        """The file of a module of the workspace."""
        body = imports.body_of(self.program, atom) if isinstance(atom, Namespace) else None
        return body.path if body else None

    def has_submodule(self, package: Namespace, name: str) -> bool:
        return imports.submodule(self.program, package, name) is not None

    def module_name(self, path: str) -> str:
        return imports.module_names(self.program, path)[0]

    def top_level_imports(self, path: str) -> frozenset[str]:
        return imports_of(self.program, path)

    def ancestors(self, unit: Unit) -> list[Unit]:
        return classes.ancestors(self.program, unit)

    def library_bases(self, unit: Unit) -> list[str]:
        return classes.library_bases(self.program, unit)

    def definer(self, unit: Unit, name: str, after: Unit | None = None) -> Unit | None:
        """The class whose definition of a member this class uses; with `after`, the one `super()` finds."""
        return member.owner if (member := classes.member(self.program, unit, name, after)) else None

    def subclasses(self, unit: Unit) -> list[Unit]:
        """Also those that name their base through an alias, which takes a look at every class."""
        return self._subclasses.get(Class(unit), [])

    @cached_property
    def _subclasses(self) -> dict[Class | Lib, list[Unit]]:
        found: dict[Class | Lib, list[Unit]] = {}
        for path, module in sorted(self.program.modules.items()):
            for unit in (Unit(path, key) for key, body in module.functions.items() if body.bases):
                for ancestor in classes.lineage(self.program, unit)[1:]:
                    found.setdefault(ancestor, []).append(unit)
        return found
