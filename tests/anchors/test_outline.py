import sysconfig
import textwrap
from pathlib import Path

import pytest

from lsp_server.anchors.outline import outline
from tests.benchmarks.drift_cases import functions_of

SAMPLES = {
    "a.py": (
        """
        @route(
        "/x")
        def f(a,
        b):
            '''
        def not_one():
            '''
            return (1 +
        # comment
        class C:
            async def m(self): pass
        """,
        [("f", 1, 8), ("C", 10, 11), ("C.m", 11, 11)],
    ),
    "a.go": (
        "type Shop struct {\n\tname string\n}\n\n"
        "func (s *Shop) Sell(\n\tn int,\n) error {\n\tif ok(n) {\n\t}\n}",
        [("Shop", 1, 3), ("Shop.Sell", 5, 10)],
    ),
    "a.ts": (
        """
        export class Cart {
          async total(rate: number): Promise<number> {
            describe("x", () => {
            });
          }
        }
        const add = (a, b) => {
          return `
        function fake() {`;
        };
        """,
        [("Cart", 1, 6), ("Cart.total", 2, 5), ("add", 7, 10)],
    ),
    "a.c": ("static struct node *find(int key)\n{\n#if X\n    go(key);\n#endif\n}\nint x;", [("find", 1, 6)]),
    "A.java": (
        "class A {\n    @Override\n    public List<String> names() throws E {\n        call();\n    }\n}",
        [("A", 1, 6), ("A.names", 2, 5)],
    ),
    "a.rs": (
        "impl Show for Cart {\n    pub fn show(&'a self) {\n    }\n}",
        [("Cart", 1, 4), ("Cart.show", 2, 3)],
    ),
    "a.rb": ("class A\n  def self.run\n    go\n  end\nend\nA.run", [("A", 1, 5), ("A.run", 2, 4)]),
    "a.sh": ("log_in() {\n  ls /*\n}\nfunction out {\n  exit\n}", [("log_in", 1, 3), ("out", 4, 6)]),
    "a.md": (
        "# Top\n## How to\n```\n# not one\n```\n## Next\ntext",
        [("Top", 1, 7), ("Top.How_to", 2, 5), ("Top.Next", 6, 7)],
    ),
    "a.toml": ("[tool.x]\na = 1\n\n[b]\nc = 2", [("tool.x", 1, 2), ("b", 4, 5)]),
    "a.yml": ("jobs:\n  steps:\n  - run\nname: x", [("jobs", 1, 3), ("jobs.steps", 2, 3), ("name", 4, 4)]),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_symbols(path):
    text, expected = SAMPLES[path]
    symbols = outline(path, textwrap.dedent(text).strip("\n").split("\n"))
    assert [(symbol.name, symbol.first_line, symbol.last_line) for symbol in symbols] == expected


@pytest.mark.parametrize("module", ["argparse", "dataclasses", "doctest", "typing", "tokenize"])
def test_python_functions_are_where_ast_has_them(module):
    lines = (Path(sysconfig.get_path("stdlib")) / f"{module}.py").read_text("utf-8").split("\n")
    found = {(symbol.name, symbol.header_line, symbol.last_line) for symbol in outline("a.py", lines)}
    expected = {(name, *span) for name, spans in functions_of(tuple(lines)).items() for span in spans}
    assert len(expected) > 10
    assert expected <= found
