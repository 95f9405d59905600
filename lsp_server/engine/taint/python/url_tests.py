"""A well-known test of a redirect's target that does not work."""

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Unit

_ABOUT_EMPTINESS = (Op.BRANCH, Op.UNARY)


@remembered(on_cycle=False, persistent=True)
def tests_only_the_joined_url(program: Program, unit: Unit) -> bool:
    """Whether it looks at its argument only after `urljoin`, which turns `///host` into a local path."""
    body = function(program, unit)
    if body is None or len(body.parameters) != 1:
        return False
    code = body.instructions
    uses = [one for one in code if 0 in one.args and one.op not in _ABOUT_EMPTINESS]
    return bool(uses) and all(one.op in CALLS and written_callee(code, one) == "urljoin" for one in uses)
