"""All that other packages may use of the engine."""

from lsp_server.engine.engine import Engine, engine_version
from lsp_server.engine.facts import (
    Examination,
    Finding,
    Gap,
    Options,
    Report,
    Subject,
    TemplateFile,
    TemplateInfo,
)
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.listing import listing as ir_listing
from lsp_server.engine.languages.worker import lower
from lsp_server.engine.models.catalogue import AUDITED_NULL_DEREF, templates, wanted_types
from lsp_server.engine.pool import EngineHandle, EnginePool
from lsp_server.engine.resolve.classes import library_bases, lineage
from lsp_server.engine.resolve.classes import member as class_member
from lsp_server.engine.resolve.imports import body_of, module_names, resolve_module, submodule
from lsp_server.engine.resolve.links import Link, LinkKind, links_from
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.names import attribute as resolve_attribute
from lsp_server.engine.resolve.names import defined as resolve_defined
from lsp_server.engine.resolve.names import dotted_name as resolve_dotted_name
from lsp_server.engine.resolve.names import imported as resolve_import
from lsp_server.engine.resolve.program import Program, imports_of
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Lib, Namespace, Unit, Variable
from lsp_server.engine.stack import with_deep_stack

__all__ = [
    "AUDITED_NULL_DEREF",
    "Atom",
    "Class",
    "Engine",
    "EngineHandle",
    "EnginePool",
    "Examination",
    "Finding",
    "Func",
    "Gap",
    "Lib",
    "Link",
    "LinkKind",
    "Meaning",
    "Namespace",
    "Op",
    "Options",
    "Program",
    "Report",
    "Subject",
    "TemplateFile",
    "TemplateInfo",
    "Unit",
    "Variable",
    "body_of",
    "class_member",
    "engine_version",
    "imports_of",
    "ir_listing",
    "library_bases",
    "lineage",
    "links_from",
    "lower",
    "module_names",
    "resolve_attribute",
    "resolve_defined",
    "resolve_dotted_name",
    "resolve_import",
    "resolve_module",
    "submodule",
    "templates",
    "wanted_types",
    "with_deep_stack",
]
