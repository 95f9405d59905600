"""The values that settings have unless a deployment changes them."""

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.routers import router_rows, short
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, listed
from lsp_server.engine.resolve.routes.declared.atoms import Built, Traced
from lsp_server.engine.resolve.routes.values import Arguments, Values, strings
from lsp_server.engine.resolve.symbols import Atom, Const, Lib, Unit, const
from lsp_server.workspace.roles import is_production

DJANGO_SETTINGS = "django.conf.settings"


def default_of_call(callee: Atom | None, method: str, arguments: Arguments) -> Values:
    """Empty unless the call reads a setting by name, and its default is text."""
    rows = router_rows()
    row = rows.setting_calls.get(short(callee.name)) if isinstance(callee, Lib) else None
    row = row or rows.setting_methods.get(method)
    if row is None or None in strings(arguments.pick([0])):
        return ()
    default = arguments.pick(choices(row.default))
    if not default and row.is_none_without:
        return (const(None),)
    return default if _is_text(default) else ()


def default_of_field(program: Program, atom: Atom) -> Values:
    """For a class's attribute such as `prefix = Unicode("/hub/")`. Anything else stays as it is."""
    if isinstance(atom, Built):
        libraries = classes.library_bases(program, atom.unit)
    elif isinstance(atom, Traced):
        libraries = [atom.callee]
    else:
        return (atom,)
    for row in filter(None, (router_rows().setting_fields.get(one.partition(".")[0]) for one in libraries)):
        if _is_text(default := atom.arguments.pick(choices(row.default))):
            return default
    return (atom,)


@remembered(on_cycle=())
def django_setting(program: Program, name: str) -> names.Meaning:
    """What each module of settings defines under that name."""
    paths = set(listed(program, "top_level", "settings"))
    for package in [path for path in paths if path.endswith("__init__.py")]:
        paths.update(listed(program, "path", package.removesuffix("/__init__.py")))
    modules = (Unit(path, "") for path in sorted(paths) if is_production(path))
    return tuple(dict.fromkeys(atom for module in modules for atom in names.defined(program, module, name)))


def _is_text(values: Values) -> bool:
    return bool(values) and all(isinstance(one, Const) and isinstance(one.value, str) for one in values)
