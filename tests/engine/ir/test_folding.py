import pytest

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.folding import VARIES, fold, fold_each


@pytest.mark.parametrize(
    ("op", "name", "operands", "expected"),
    [
        (Op.BINARY, "+=", (1, 2), 3),
        (Op.BINARY, "%", ("%s!", "a"), "a!"),
        (Op.COMPARE, "is not", (None, 0), True),
        (Op.METHOD, "replace", ("ab", "a", "c"), "cb"),
        (Op.CALL, "shlex.quote", ("a b",), "'a b'"),
        (Op.FORMAT, "", (7, "03d"), "007"),
        (Op.BINARY, "/", (1, 0), VARIES),
        (Op.BINARY, "**", (9, 9**9), VARIES),
        (Op.BINARY, "*", ("a", 10**12), VARIES),
        (Op.BINARY, "%", ("%999999999999d", 1), VARIES),
        (Op.FORMAT, "", (7, "999999999999"), VARIES),
        (Op.METHOD, "ljust", ("a", 10**12), VARIES),
        (Op.METHOD, "encode", ("a", "idna"), VARIES),
        (Op.METHOD, "split", ("a b",), VARIES),
        (Op.COMPARE, "is", ("a", "a"), VARIES),
        (Op.COMPARE, "==", (b"a", "a"), VARIES),
        (Op.UNARY, "int", ("12",), 12),
        (Op.UNARY, "int", ("a",), VARIES),
        (Op.CALL, "open", ("a",), VARIES),
    ],
)
def test_only_what_is_small_and_certain_is_folded(op, name, operands, expected):
    assert fold(op, name, operands) == expected


def test_alternatives_are_folded_all_or_none():
    assert fold_each(Op.METHOD, "split", [["a b", "c"]], 2) == [["a", "b"], ["c"]]
    assert fold_each(Op.BINARY, "+", [[1, 2], [3, 4]], 3) is None
    assert fold_each(Op.BINARY, "//", [[1], [1, 0]], 2) is None
