"""What the expressions in the head of a definition are taken to be."""

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.resolve.routes.evaluation import Evaluator, written
from lsp_server.engine.resolve.routes.values import Table
from lsp_server.engine.resolve.symbols import Class, Unit, const
from lsp_server.workspace.snapshot import Snapshot, SourceFile

APP = """
from functools import partial
from fastapi import Depends

class Admin: pass
class Needs:
    def __init__(self, roles): self.roles = roles
def handler(user=Depends(Needs([Admin, "owner"]))): pass

def outer(role):
    def inner(wanted=role): return wanted
    return inner()
def second(first, other): return other
def endless(again=endless()): return again

by_default = outer("staff")
by_partial = partial(second, "a")("b")
by_recursion = endless()
"""
MODULE = Unit("app.py", "")


def ask(question):
    return Engine(Options()).with_program(Snapshot({"app.py": SourceFile.of(APP)}), question)


def test_a_call_in_a_default_keeps_its_arguments():
    def roles(program):
        (depends,) = written(program, MODULE, program.peek(Unit("app.py", "handler")).parameters[0].default)
        return depends.callee, Evaluator(program, MODULE).member(depends.arguments.pick([0]), "roles")

    assert ask(roles) == ("fastapi.Depends", (Table(((Class(Unit("app.py", "Admin")),), (const("owner"),))),))


def test_a_nested_function_has_the_default_that_it_was_defined_with():
    assert ask(lambda program: Evaluator(program, MODULE).variable("by_default")) == (const("staff"),)


def test_a_partial_puts_its_own_arguments_first():
    assert const("b") in ask(lambda program: Evaluator(program, MODULE).variable("by_partial"))


def test_a_default_that_calls_its_own_function_ends():
    assert ask(lambda program: Evaluator(program, MODULE).variable("by_recursion"))
