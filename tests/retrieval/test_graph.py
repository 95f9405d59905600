from pathlib import Path
from textwrap import dedent

import pytest

from lsp_server.contracts.progress import SILENT
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.retrieval.index import Index
from lsp_server.workspace.snapshot import Snapshot

LIBRARY = """
def helper(): ...
class Base:
    def __init__(self): ...
    def run(self): ...
    def get(self): ...
class Other:
    def run(self): ...
def make() -> "Base": ...
LIMIT = 3
"""


def graph_of(text):
    index = Index(Path(), None)
    snapshot = Snapshot({}).with_texts({"lib.py": LIBRARY, "m.py": dedent(text).lstrip("\n")})
    index.update(Engine(Options()), snapshot, SILENT)
    return index.graph


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(): lib.helper()", "calls helper"),
        ("def f(): return lambda: [lib.helper() for _ in ()]", "calls helper"),
        ("def f():\n    def inner(): lib.helper()", "calls helper"),
        ("def f(): map(lib.helper, ())", "uses helper"),
        ("@lib.helper\ndef f(): ...", "uses helper"),
        ("def f(): return lib.LIMIT", "uses LIMIT"),
        ("hooks = [lib.make(lib.Other), 1]", "uses make; uses Other"),
        ("def f(helper): helper()", ""),
        ("def f(): lib.Base().run()", "calls Base; calls Base.__init__; calls Base.run"),
        ("def f(): lib.make().run()", "calls make; calls Base.run"),
        ("def f(x: 'lib.Other'): x.run()", "uses Other; calls Other.run"),
        ("def f(x: list[lib.Base]): x.get()", "uses Base"),
        ("def f(x): x.run()", "may call Base.run; may call Other.run"),
        ("def f(x): x.get()", ""),
        ("import asyncio\ndef f(): asyncio.Runner().run()", ""),
        ("class f(lib.Base): ...", "inherits from Base"),
        ("class C(lib.Base):\n    def f(self): self.run()", "calls Base.run"),
        ("class C(lib.Base):\n    def run(self): ...", "overrides Base.run"),
    ],
)
def test_ties_from_the_last_definition(code, expected):
    graph = graph_of(f"import lib\n{code}\n")
    edges = graph.edges[graph.files["m.py"][-1].unit]
    found = {f"{edge.phrase} {edge.to.name}" for edge in edges if edge.is_forward}
    assert found == set(filter(None, expected.split("; ")))


def test_a_symbol_shows_its_own_lines():
    graph = graph_of("""
        import typing

        class C:
            size = 1

            @typing.overload
            def f(self, x: int): ...
            def f(self, x):
                def inner():
                    pass
                return x
    """)
    spans = {symbol.unit.name: (symbol.start_line, symbol.end_line) for symbol in graph.files["m.py"]}
    assert spans == {"": (1, 1), "C": (3, 4), "C.f": (8, 11)}
    for lines, names in {(7, 7): ["C.f"], (4, 4): ["C"], (3, 11): ["C", "C.f"], (1, 1): [""]}.items():
        assert [symbol.unit.name for symbol in graph.within("m.py", *lines)] == names


def test_a_variable_spans_its_assignment():
    graph = graph_of("""
        import os
        TEXT = (
            "a"
        )
        sizes: list = [
            1,
        ]
        alias = sizes
        for name in sizes: ...
    """)
    spans = {symbol.unit.name: (symbol.start_line, symbol.end_line) for symbol in graph.files["m.py"][1:]}
    assert spans == {"TEXT": (2, 4), "sizes": (5, 7), "alias": (8, 8)}
