import re

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.calls import Certainty, edges_from, edges_to
from lsp_server.engine.resolve.inference import Inference
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Unit
from lsp_server.workspace.snapshot import Snapshot, SourceFile

STORE = """
class Store:
    def save(self): ...
    def __enter__(self): return self
class Cached(Store):
    def save(self):
        super().save()
class Printer:
    def show(self): ...
    def __call__(self): ...
def connect(): return Printer()
shared = Printer()
"""
# The mark lists what the last call on its line may run.
APP = """
import os
from store import Printer, Store, connect as dial, shared
def by_names():
    dial()  # connect CERTAIN
    os.path.join()  # os.path.join CERTAIN
    Store.save(None)  # Store.save CERTAIN
def by_types(store: Store, printers: "list[Printer] | None", anything):
    store.save()  # Store.save BY_TYPE, Cached.save OVERRIDE
    dial().show()  # Printer.show BY_TYPE
    shared.show()  # Printer.show BY_TYPE
    shared()  # Printer.__call__ BY_TYPE
    printers[0].show()  # Printer.show BY_TYPE
    with store as entered:
        entered.save()  # Store.save BY_TYPE, Cached.save OVERRIDE
    anything.save()  # Cached.save BY_NAME, Store.save BY_NAME
    os.stat().show()  # nothing
    [].show()  # nothing
def by_closure():
    output = Store()
    def replace():
        nonlocal output
        output = Printer()
    return lambda: output.show()  # Printer.show BY_TYPE
class View:
    def __init__(self): self._printer = Printer()
    @property
    def printer(self): return self._printer
    def render(self):
        self.printer.show()  # Printer.show BY_TYPE
        View()  # View CERTAIN, View.__init__ BY_TYPE
"""


def ask(work, engine=None, **texts):
    snapshot = Snapshot({f"{name}.py": SourceFile.of(text) for name, text in texts.items()})
    return (engine or Engine(Options())).with_program(snapshot, work)


def calls_by_line(program):
    found = {}
    for key, body in program.modules["app.py"].functions.items():
        unit = Unit("app.py", key)
        edges = edges_from(Inference(program), unit, Certainty.BY_NAME)
        for index, one in enumerate(body.instructions):
            if one.op in (Op.CALL, Op.METHOD):
                found[program.span(unit, index).start_line] = ", ".join(
                    f"{target.name if isinstance(target, Lib) else target.unit.name} {certainty.name}"
                    for _, at, target, certainty in edges
                    if at == index and isinstance(target, Func | Class | Lib)
                )
    return found


def test_each_call_has_the_targets_that_are_marked():
    marks = {n: mark[1] for n, line in enumerate(APP.split("\n"), 1) if (mark := re.search("# (.*)", line))}
    found = ask(calls_by_line, app=APP, store=STORE)
    assert {line: found[line] or "nothing" for line in marks} == marks


def test_callers_are_found_by_certainty_and_follow_an_edit():
    def callers(least):
        return lambda program: [
            edge.source.name
            for edge in edges_to(program, Func(Unit("store.py", "Store.save")), least, program.python_files)
            if program.peek(edge.source).instructions[edge.instruction].op is Op.METHOD
        ]

    engine = Engine(Options())
    assert ask(callers(Certainty.CERTAIN), engine, app=APP, store=STORE) == ["by_names"]
    typed = ask(callers(Certainty.BY_TYPE), engine, app=APP, store=STORE)
    assert typed == ["by_names", "by_types", "by_types", "Cached.save"]
    untyped = ask(callers(Certainty.BY_TYPE), engine, app=APP.replace(": Store", ""), store=STORE)
    assert untyped == ["by_names", "Cached.save"]
