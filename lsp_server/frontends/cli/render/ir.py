"""The intermediate representation in a terminal."""

from lsp_server.frontends.cli.output import Output, Renderer
from lsp_server.operations.ir import IrResult


def show_ir(result: IrResult, _request: object, out: Output) -> None:
    for line in result.text.split("\n"):
        out.line(line)


RENDERERS: dict[str, Renderer] = {"ir": show_ir}
