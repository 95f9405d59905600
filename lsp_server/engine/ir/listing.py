"""The IR as text, for debugging and tests."""

from lsp_server.engine.ir import Function, Instruction, Module, Op


def listing(code: Module | Function) -> str:
    if isinstance(code, Module):
        errors = [f"error on line {line}: {reason}" for line, reason in code.errors]
        return "\n\n".join([*map(listing, code.functions.values()), *errors])
    parameters = ", ".join(parameter.name for parameter in code.parameters)
    free = "".join(f" free {owner}:{name}" for owner, name in code.free)
    lines = [f"{code.kind} {code.name}({parameters}){free}"]
    for number, block in enumerate(code.blocks):
        lines.append(f"  b{number}:" + "".join(f" <-b{source}" for source in block.predecessors))
        lines += [f"    %{index} = {_line(code.instructions[index])}" for index in block.phis + block.body]
        lines[-1] += "".join(f" ->b{target}" for target in block.successors)
    return "\n".join(lines)


def _line(instruction: Instruction) -> str:
    words = [instruction.op.name.lower(), instruction.name]
    if instruction.value is not None or instruction.op is Op.CONSTANT:
        words.append(repr(instruction.value))
    labels = ("",) * (len(instruction.args) - len(instruction.labels)) + instruction.labels
    for label, arg in zip(labels, instruction.args, strict=True):
        words.append(f"{label}=%{arg}" if label.strip("*") else f"{label}%{arg}")
    return " ".join(filter(None, words))
