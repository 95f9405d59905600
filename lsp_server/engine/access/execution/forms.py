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
from lsp_server.engine.resolve.routes.values import elements, strings, union
from lsp_server.engine.resolve.symbols import Class, Unit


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
    if choice is None or ("fields" in bound and evaluator.code[choice].value != "__all__"):
        return None
    lists = (
        evaluator.value(bound[name])
        for name in ("exclude", "read_only_fields", "extra_kwargs")
        if name in bound
    )
    left_out = set(strings(union(each for one in lists for each in elements(one))))
    for unit in (one.unit for one in evaluator.member((meta,), "model") if isinstance(one, Class)):
        model = model_of(program, unit)
        # A field that the class declares itself may be read-only.
        taken = [name for name, _ in (model.sensitive if model else ()) if name not in left_out]
        if any(
            has_word("privilege", name) and not classes.member(program, form, name, None) for name in taken
        ):
            place = meta.unit, choice
            return Operation("assigns", Selection(unit, place, is_new=True), place, has_input=True)
    return None
