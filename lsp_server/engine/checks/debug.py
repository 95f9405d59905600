"""Django settings that switch debug mode on."""

from lsp_server.engine.ir import Op
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.program import Program, instructions, name_bindings
from lsp_server.engine.resolve.symbols import Unit


def debug_settings(program: Program, unit: Unit) -> tuple[Pattern, ...]:
    if unit.name or not name_bindings(program, unit, "DEBUG").bindings:
        return ()
    template, bit = program.library.kinds["debug_enabled"]
    code = instructions(program, unit)
    bound = {one.name: index for index, one in enumerate(code) if one.op is Op.BIND}
    if bound.keys().isdisjoint(template.names) or code[code[bound["DEBUG"]].args[0]].value is not True:
        return ()
    message = "these settings switch debug mode on"
    return (Pattern(bit, unit, bound["DEBUG"], "django.conf.settings.DEBUG", message=message),)
