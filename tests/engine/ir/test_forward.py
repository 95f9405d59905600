import weakref

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.forward import ForwardAnalysis
from lsp_server.engine.languages.worker import lower


class Names(set):
    """A state whose lifetime can be watched."""


class Assigned(ForwardAnalysis):
    """The variables that may have been assigned. Nothing is taken to follow a call."""

    def __init__(self, text):
        super().__init__(lower("python", text).functions[""])
        self.visits, self.at_exit, self.most_states = 0, None, 0
        self._states = weakref.WeakValueDictionary()
        self.run(Names())

    def transfer(self, block, state):
        own = self.body.blocks[block]
        code = [self.body.instructions[index] for index in own.body]
        self._states[self.visits] = after = Names(state | {one.name for one in code if one.op is Op.BIND})
        self.visits += 1
        self.most_states = max(self.most_states, len(self._states))
        if code[-1].op is Op.RETURN:
            self.at_exit = after
        return [] if any(one.op is Op.CALL for one in code) else [(one, after) for one in own.successors]

    def join(self, first, second):
        return Names(first | second)


def test_a_loop_is_repeated_until_its_head_is_stable():
    assert Assigned("while a:\n  x = 1\n  while b:\n    y = 2\nz = 3\n").at_exit == {"x", "y", "z"}


def test_only_the_edges_that_are_given_carry_a_state():
    assert Assigned("if a:\n  x = 1\n  leave()\nelse:\n  y = 2\n").at_exit == {"y"}


def test_the_code_after_a_loop_is_no_part_of_it():
    loops = "".join(f"while a:\n  if b:\n    break\n  x{n} = 1\n" for n in range(100))
    analysis = Assigned(loops)
    assert len(analysis.at_exit) == 100
    assert analysis.visits <= 2 * len(analysis.body.blocks)


def test_nested_loops_do_not_multiply_their_rounds():
    nested = "".join(f"{' ' * n}while a:\n{' ' * (n + 1)}x{n} = 1\n" for n in range(15))
    analysis = Assigned(nested)
    assert len(analysis.at_exit) == 15
    assert analysis.visits < 15 * len(analysis.body.blocks)


def test_states_are_released_behind_the_frontier():
    chain = "if a:\n  x = 1\n" + "elif a:\n  x = 1\n" * 100 + "if a:\n  y = 1\n" * 100
    assert Assigned(chain).most_states <= 5


def test_a_value_is_live_until_its_last_use_or_the_end_of_the_loop_that_uses_it():
    analysis = Assigned("x = 'x'\ny = 'y'\nx.a\nwhile a:\n  y.a\n  if b:\n    c = 'in'\nd = 'after'\n")
    code, blocks = analysis.body.instructions, analysis.body.blocks
    facts = {index: one.value for index, one in enumerate(code) if one.value in ("x", "y")}

    def live_at(text):
        (block,) = (n for n, block in enumerate(blocks) if any(code[one].value == text for one in block.body))
        return set(analysis.live(facts, block).values())

    assert (live_at("x"), live_at("in"), live_at("after")) == ({"x", "y"}, {"y"}, set())
