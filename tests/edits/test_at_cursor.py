import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError

LIB = """\
class Shelf:
    def count(self, kind, unused=0):
        total = len(kind)
        return total


def twice(n):
    return n * 2
"""
MAIN = "import lib\nfrom lib import Shelf\n\n"
MAIN += "print('é', Shelf().count(kind='a'), lib.twice(1), open('f').x.count('a'))\n"


def refactor(project, path, line, word, kind, answer=""):
    project.write({"lib.py": LIB, "main.py": MAIN})
    column = (project.root / path).read_text("utf-8").split("\n")[line - 1].index(word)
    request = {"source": f"{path}::{line}", "word": word.split("(")[0], "column": column}
    project.client.through(FrontEnd.LSP).run("refactor", request | {"type": kind, "answer": answer})
    return "".join((project.root / name).read_text("utf-8") for name in ("lib.py", "main.py"))


@pytest.mark.parametrize(
    ("place", "kind", "answer", "text"),
    [
        (("main.py", 4, "Shelf"), "rename_symbol", "Rack", "class Rack:"),
        (("lib.py", 7, "n"), "rename_symbol", "size", "return size * 2"),
        (("lib.py", 4, "total"), "rename_symbol", "size", "size = len(kind)"),
        (("main.py", 4, "count"), "change_return_type", "int", "unused=0) -> int:"),
        (("main.py", 4, "twice"), "inline_function", "", "1 * 2"),
        (("lib.py", 7, "twice"), "add_parameter", "by: int = 2", "twice(n, by: int = 2)"),
        (("lib.py", 7, "twice"), "add_parameter", "by=2", "twice(n, by=2)"),
        (("lib.py", 3, "total"), "extract_function", "measure", "total = measure(kind)"),
    ],
)
def test_the_word_at_the_cursor_is_the_target(project, place, kind, answer, text):
    assert text in refactor(project, *place, kind, answer)


@pytest.mark.parametrize(
    ("place", "kind", "answer", "reason"),
    [
        (("main.py", 4, "count('a')"), "rename_symbol", "size", "not certain what `count` is"),
        (("main.py", 4, "print"), "rename_symbol", "say", "does not define"),
        (("main.py", 1, "lib"), "rename_symbol", "store", "does not define|is a module"),
        (("lib.py", 7, "twice"), "add_parameter", "a, b", "not one parameter"),
        (("lib.py", 2, "count"), "remove_parameter", "unused", "breaking change"),
    ],
)
def test_what_is_not_certain_is_said(project, place, kind, answer, reason):
    with pytest.raises(ClaimantError, match=reason):
        refactor(project, *place, kind, answer)
