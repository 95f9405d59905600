"""Checks that IR keeps the promises of `ir.py`: a well-formed CFG in pruned, minimal SSA."""

import msgspec

from lsp_server.engine.ir import Module, Op
from lsp_server.engine.ir.places import lines_of

SUCCESSORS = {Op.JUMP: {1}, Op.BRANCH: {2}, Op.MAY_RAISE: {2}, Op.RETURN: {0}, Op.RAISE: {0, 1}}


def assert_valid(module):
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(module), type=Module) == module
    for key, function in module.functions.items():
        assert len(lines_of(module.places[key])[0]) == len(function.instructions), key
        _assert_well_formed(function)
        _assert_ssa(function)
        _assert_cells_exist(module, function)


def _assert_well_formed(function):
    code, blocks = function.instructions, function.blocks
    placed = sorted(index for block in blocks for index in block.phis + block.body)
    assert placed == list(range(len(code))), function.name
    assert not blocks[0].predecessors
    for position in range(len(function.parameters)):
        assert (code[position].op, code[position].value) == (Op.PARAMETER, position)
    for number, block in enumerate(blocks):
        assert len(block.successors) in SUCCESSORS[code[block.body[-1]].op], function.name
        assert len(set(block.successors)) == len(block.successors), function.name
        assert not any(code[index].op in SUCCESSORS or code[index].op is Op.PHI for index in block.body[:-1])
        assert all(number in blocks[target].predecessors for target in block.successors), function.name
        assert all(number in blocks[source].successors for source in block.predecessors), function.name
        assert all(len(code[phi].args) == len(block.predecessors) for phi in block.phis), function.name


def _dominators(blocks):
    """A bit set for each reachable block. In reverse postorder, one pass does for a reducible graph."""
    dominators = [1]
    for number, block in enumerate(blocks[1:], 1):
        earlier = [dominators[source] for source in block.predecessors if source < number]
        if not earlier:
            break
        common = earlier[0]
        for other in earlier:
            common &= other
        dominators.append(common | 1 << number)
    return dominators


def _assert_ssa(function):
    code, blocks = function.instructions, function.blocks
    dominators = _dominators(blocks)
    where = {
        index: (n, p) for n, block in enumerate(blocks) for p, index in enumerate(block.phis + block.body)
    }
    used = {arg for index, instruction in enumerate(code) for arg in instruction.args if arg != index}
    assert used <= where.keys(), function.name
    for number, block in enumerate(blocks[: len(dominators)]):
        for target in block.successors:
            assert target < len(dominators), f"{function.name}: a reachable block comes late"
            assert target > number or dominators[number] >> target & 1, f"{function.name}: not in order"
        for phi in block.phis:
            live = [
                (a, s) for a, s in zip(code[phi].args, block.predecessors, strict=True) if s < len(dominators)
            ]
            assert phi in used, f"{function.name}: %{phi} is unused"
            assert len({arg for arg, _ in live} - {phi}) > 1, f"{function.name}: %{phi} is trivial"
            assert all(dominators[source] >> where[arg][0] & 1 for arg, source in live), function.name
        for index in block.body:
            for arg in code[index].args:
                assert dominators[number] >> where[arg][0] & 1, f"{function.name}: %{arg} in %{index}"
                assert where[arg] < where[index], f"{function.name}: %{arg} in %{index}"


def _assert_cells_exist(module, function):
    code = function.instructions
    for owner, name in function.free:
        assert any((i.op, i.name) == (Op.NEW_CELL, name) for i in module.functions[owner].instructions)
    for instruction in code:
        if instruction.op in (Op.LOAD_CELL, Op.STORE_CELL):
            assert code[instruction.args[0]].op in (Op.NEW_CELL, Op.FREE), function.name
        elif instruction.op is Op.FUNCTION:
            assert len(instruction.args) == len(module.functions[instruction.name].free), function.name
