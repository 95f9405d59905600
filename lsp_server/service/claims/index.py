"""The `index` operation."""

from lsp_server.service.claims.engines import analysed
from lsp_server.service.claims.inputs import gather_inputs
from lsp_server.service.claims.messages import IndexRequest, IndexResult
from lsp_server.service.claims.summary import not_analysed, unknowns
from lsp_server.service.context import Context
from lsp_server.workspace.wording import counted


def index(context: Context, request: IndexRequest) -> IndexResult:
    snapshot, inputs = context.workspace.snapshot(), gather_inputs(context, mode=request.mode)
    with analysed(context, snapshot, inputs.options) as (_, report):
        done = f"Indexed {counted(report.functions, 'function')} in {counted(report.files, 'file')}."
        return IndexResult(
            summary=f"{done} {not_analysed(snapshot, report, inputs)}".strip(),
            files=report.files,
            functions=report.functions,
            unknowns=unknowns(snapshot, report, inputs),
        )
