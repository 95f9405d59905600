"""Model forms and serializers that take every field of their model."""

from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.summaries import Operation
from lsp_server.engine.access.execution.values import Selection
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.values import Values, elements, strings, union
from lsp_server.engine.resolve.symbols import Class, Lib, Unit

_LEAVING_OUT = ("exclude", "read_only_fields", "extra_kwargs")
_DJANGO_USER = Unit("", "User")
_DJANGO_USERS = ("auth.models.User", "auth.models.AbstractUser", "auth.get_user_model()")


@remembered()
def open_assignment(program: Program, form: Unit) -> Operation | None:
    """What saving it does, if it lets a request set a column that grants a privilege."""
    found = classes.member(program, form, "Meta", None)
    meta = next((one for one in found.meaning if isinstance(one, Class)), None) if found else None
    if meta is None:
        return None
    evaluator = Evaluator(program, meta.unit)
    bound = {one.name: one.args[0] for one in evaluator.code if one.op is Op.BIND}
    choice = bound.get("fields", bound.get("exclude"))
    if choice is None:
        return None
    is_listed = "fields" in bound and evaluator.code[choice].value != "__all__"
    left_out = {one for name in _LEAVING_OUT if name in bound for one in _names(evaluator, bound[name])}
    model, columns = _privileges(program, evaluator.member((meta,), "model"))
    taken = frozenset(
        one
        for one in columns
        # A field that the class declares itself may be read-only.
        if one not in left_out and not classes.member(program, form, one, None)
        if not is_listed or (one.startswith("is_") and one in _names(evaluator, choice))
    )
    place = meta.unit, choice
    return (
        Operation("assigns", Selection(model, place, is_new=True), place, True, fields=taken)
        if taken
        else None
    )


def _names(evaluator: Evaluator, index: int) -> tuple[str | None, ...]:
    return strings(union(elements(evaluator.value(index))))


def _privileges(program: Program, named: Values) -> tuple[Unit, list[str]]:
    """A model, with its columns that grant one."""
    unit = next((one.unit for one in named if isinstance(one, Class)), _DJANGO_USER)
    model = model_of(program, unit)
    found = [name for name, _ in (model.sensitive if model else ()) if has_word("privilege", name)]
    spellings = [one.name for one in named if isinstance(one, Lib)]
    spellings += classes.library_bases(program, unit) if unit.path else []
    return unit, found + ["is_staff", "is_superuser"] * any(one.endswith(_DJANGO_USERS) for one in spellings)
