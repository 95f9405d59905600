"""Code that passes a limit of the solver keeps its claims, and gains none that is called proven."""

from textwrap import indent

import pytest

from lsp_server.contracts.grades import Basis
from lsp_server.engine.api import Engine, Options
from tests.engine.test_independence import snapshot

HEAD = "import os\nfrom flask import Flask, request\napp = Flask(__name__)\n"
INPUT = "request.args['q']"


def each(pattern, count, separator="\n"):
    """The pattern for each `{n}` from 0, with `{m}` one higher."""
    return separator.join(pattern.format(n=n, m=n + 1) for n in range(count))


def view(*statements):
    return "@app.route('/')\ndef view():\n" + indent("\n".join(statements), "    ")


def reached(value):
    return f"os.system({value})  # reached"


def safe(value):
    return f"os.system({value})  # safe"


def direct_recursion():
    yield "def down(x, n):\n    return down(x + 'a', n - 1) if n else x"
    yield view(reached(f"down({INPUT}, 50)"), safe("down('ls', 50)"))


def recursion_that_rotates_its_arguments(count=12):
    names = each("a{n}", count, ", ")
    yield f"def turn(n, {names}):\n    return turn(n - 1, {names.partition(', ')[2]}, a0) if n else a0"
    constants = each("'ls'", count - 1, ", ")
    yield view(reached(f"turn({count - 1}, {constants}, {INPUT})"), safe(f"turn(9, {constants}, 'ls')"))


def recursion_that_rotates_its_arguments_into_a_sink(count=12):
    names = each("a{n}", count, ", ")
    yield f"def turn(n, {names}):\n    {reached('a0')}\n    if n:"
    yield f"        turn(n - 1, {names.partition(', ')[2]}, a0)"
    yield view(f"turn({count}, {each('str({n})', count - 1, ', ')}, {INPUT})")


def mutual_recursion(count=40):
    yield each("def f{n}(x, n):\n    return f{m}(x, n - 1)", count)
    yield f"def f{count}(x, n):\n    return f0(x, n) if n > 0 else x"
    yield view(reached(f"f0({INPUT}, 500)"), safe("f0('ls', 500)"))


def mutual_recursion_into_a_sink(count=40):
    yield each("def f{n}(x, y):\n    f{m}(x, y)", count)
    yield f"def f{count}(x, y):\n    {reached('x')}\n    if y:\n        f0(y, None)"
    yield view(f"f0('ls', {INPUT})")


def recursion_down_nested_data(count=10):
    yield "def walk(node):\n    if 'child' in node:\n        return walk(node['child'])"
    yield "    return node['leaf']"
    nested = "{'child': " * count + "{'leaf': %s}" + "}" * count
    yield view(reached(f"walk({nested % INPUT})"), safe(f"walk({nested % repr('ls')})"))


def mutual_recursion_down_nested_data(count=5):
    yield "def of_dict(node):\n    for value in node.values():\n        of_list(value)"
    yield f"def of_list(items):\n    if isinstance(items, str):\n        {reached('items')}\n        return"
    yield "    for item in items:\n        of_dict(item)"
    yield view("of_dict(" + "{'k': [" * count + f"{{'k': {INPUT}}}" + "]}" * count + ")")


def recursion_that_builds_nested_data(count=8):
    yield "def wrap(x, n):\n    return {'inner': wrap(x, n - 1)} if n else x"
    yield view(reached(f"wrap({INPUT}, {count})" + "['inner']" * count))


def recursion_down_a_linked_list(count=10):
    yield "class Node:\n    def __init__(self, value, rest):\n        self.value, self.rest = value, rest"
    yield "    def last(self):\n        return self.rest.last() if self.rest else self.value"
    yield view(reached("Node('ls', " * count + f"Node({INPUT}, None)" + ")" * count + ".last()"))


def loop_that_shifts_variables(count=30):
    yield view(
        each("v{n} = 'ls'", count + 1),
        "other = 'ls'\nfor _ in range(100):",
        each("    v{n} = v{m}", count),
        f"    v{count} = {INPUT}",
        reached("v0"),
        safe("other"),
    )


def loop_that_shifts_a_parameter(count=30):
    yield "def shift(x):\n" + each("    v{n} = 'ls'", count + 1) + "\n    for _ in range(100):"
    yield each("        v{n} = v{m}", count) + f"\n        v{count} = x\n    return v0"
    yield view(reached(f"shift({INPUT})"), safe("shift('ls')"))


def loop_that_shifts_keys(count=30):
    yield view(
        "d = {" + each("'k{n}': 'ls'", count + 1, ", ") + "}\nfor _ in range(100):",
        each("    d['k{n}'] = d['k{m}']", count),
        f"    d['k{count}'] = {INPUT}",
        reached("d['k0']"),
    )


def call_chain_that_returns(count=300):
    yield each("def f{n}(x):\n    return f{m}(x)", count) + f"\ndef f{count}(x):\n    return x"
    yield view(reached(f"f0({INPUT})"), safe("f0('ls')"))


def call_chain_to_a_sink(count=300):
    yield each("def f{n}(x, y):\n    f{m}(x, y)", count)
    yield f"def f{count}(x, y):\n    {reached('x')}\n    {safe('y')}"
    yield view(f"f0({INPUT}, 'ls')")


def call_chain_from_a_source(count=300):
    yield each("def f{n}():\n    return f{m}()", count) + f"\ndef f{count}():\n    return {INPUT}"
    yield view(reached("f0()"))


def call_chain_of_methods(count=300):
    yield "class Job:\n    def __init__(self, command):\n        self.command = command"
    yield each("    def m{n}(self):\n        self.m{m}()", count)
    yield f"    def m{count}(self):\n        {reached('self.command')}"
    yield view(f"Job({INPUT}).m0()")


def chain_of_globals(count=100):
    yield each("G{n} = 'ls'", count + 1)
    yield each("def copy{n}():\n    global G{n}\n    G{n} = G{m}", count)
    yield view(f"global G{count}\nG{count} = {INPUT}")
    yield f"def run():\n    {reached('G0')}"


def object_with_many_fields(count=400):
    yield "class Wide:\n    def __init__(self, x):\n        self.first = x"
    yield each("        self.f{n} = 'c{n}'", count) + "\n        self.last = x"
    yield view(f"w = Wide({INPUT})", reached("w.first"), reached("w.last"), safe(f"w.f{count - 1}"))


def object_with_many_fields_as_an_argument(count=400):
    yield f"class Wide:\n    pass\ndef run(w):\n    {reached('w.last')}\n    {safe(f'w.f{count - 1}')}"
    yield view("w = Wide()", each("w.f{n} = 'c{n}'", count), f"w.last = {INPUT}", "run(w)")


def dict_with_many_keys(count=400):
    yield view(
        "d = {" + each("'k{n}': 'c{n}'", count, ", ") + f", 'last': {INPUT}}}",
        reached("d['last']"),
        safe(f"d['k{count - 1}']"),
    )


def many_objects_in_a_result(count=200):
    yield "def make(x):\n    return {" + each("'k{n}': ['c{n}']", count, ", ") + ", 'last': [x]}"
    yield view(f"d = make({INPUT})", reached("d['last'][0]"), safe(f"d['k{count - 1}'][0]"))


def many_objects_changed(count=200):
    yield "def fill(d, x):\n" + each("    d['k{n}'].append('c{n}')", count) + "\n    d['last'].append(x)"
    yield view(
        "d = {" + each("'k{n}': []", count, ", ") + ", 'last': []}",
        f"fill(d, {INPUT})",
        reached("d['last'][0]"),
        safe("d['k0'][0]"),
    )


def nested_data_in_a_result(count=20):
    yield "def make(x):\n    return " + "{'k': " * count + "{'bad': x, 'good': 'ls'}" + "}" * count
    inner = "d" + "['k']" * count
    yield view(f"d = make({INPUT})", reached(f"{inner}['bad']"), safe(f"{inner}['good']"))


def nested_data_as_an_argument(count=20):
    inner = "d" + "['k']" * count
    yield "def run(d):\n    " + reached(f"{inner}['bad']") + "\n    " + safe(f"{inner}['good']")
    yield view("run(" + "{'k': " * count + f"{{'bad': {INPUT}, 'good': 'ls'}}" + "}" * count + ")")


def nested_data_in_a_global(count=20):
    inner = "STATE" + "['k']" * count
    yield "STATE = " + "{'k': " * count + "{'bad': 'ls', 'good': 'ls'}" + "}" * count
    yield "def run():\n    " + reached(f"{inner}['bad']") + "\n    " + safe(f"{inner}['good']")
    yield view(f"{inner}['bad'] = {INPUT}")


def nested_data_written_by_a_callee(count=20):
    inner = "d" + "['k']" * count
    yield f"def put(d, x):\n    {inner}['bad'] = x"
    yield view(
        "d = " + "{'k': " * count + "{'good': 'ls'}" + "}" * count,
        f"put(d, {INPUT})",
        reached(f"{inner}['bad']"),
        safe(f"{inner}['good']"),
    )


def nested_objects(count=20):
    yield "class Box:\n    def __init__(self, held):\n        self.held = held"
    yield "def run(box):\n    " + reached("box" + ".held" * count)
    yield view("run(" + "Box(" * count + INPUT + ")" * count + ")")


def nested_loops(count=15):
    loops = [" " * n + f"for i{n} in range(2):" for n in range(count)]
    yield view("x = y = 'ls'", *loops, " " * count + f"x, y = y, {INPUT}", reached("x"))


def nested_closures(count=20):
    opening = [" " * n + f"def f{n}():" for n in range(count)]
    calls = [" " * n + f"f{n}()" for n in reversed(range(count))]
    yield view(f"x = {INPUT}", *opening, " " * count + reached("x"), *calls)


def stacked_decorators(count=20):
    yield "def logged(f):\n    def wrapper(*args):\n        return f(*args)\n    return wrapper"
    yield "@logged\n" * count + f"def run(x):\n    {reached('x')}"
    yield view(f"run({INPUT})")


def many_parameters(count=300):
    yield f"def run({each('p{n}', count, ', ')}, last):"
    yield f"    {reached(each('p{n}', count, ' + ') + ' + last')}\n    {safe(f'p{count - 1}')}"
    yield view(f"run({each('str({n})', count, ', ')}, {INPUT})")


def many_parts_of_a_parameter_joined(count=300):
    yield "def join(d):\n    text = ''\n" + each("    text += d['k{n}']", count) + "\n    return text"
    constants = "d = {" + each("'k{n}': 'c{n}'", count, ", ") + "}"
    yield view(
        f"{constants}\nd['unread'] = {INPUT}",
        safe("join(d)"),
        f"d['k{count - 1}'] = {INPUT}",
        reached("join(d)"),
    )


def many_parts_of_a_parameter_in_sinks(count=300):
    yield "def run(d):\n" + each("    " + safe("d['k{n}']"), count) + "\n    " + reached("d['last']")
    yield view("run({" + each("'k{n}': 'c{n}'", count, ", ") + f", 'last': {INPUT}}})")


def many_sources_in_one_value(count=300):
    yield view("text = ''", each("text += request.args['k{n}']", count), reached("text"))


def one_harmful_source_among_many_quoted(count=300):
    quoted = each("text += shlex.quote(request.args['k{n}'])", count // 2)
    yield "import shlex"
    yield view("text = 'ls '", quoted, safe("text"), f"text += {INPUT}", quoted, reached("text"))


def many_sources_in_one_global(count=100):
    yield "import shlex\nPARTS = []"
    yield each("def add{n}():\n    PARTS.append(shlex.quote(request.args['k{n}']))", count)
    yield view(f"PARTS.append({INPUT})")
    yield "def run():\n    " + reached("'ls ' + ' '.join(PARTS)")


def many_callees_of_one_call(count=100):
    yield each("def f{n}(x):\n    return 'c{n}'", count) + f"\ndef last(x):\n    {reached('x')}"
    table = "{" + each("'k{n}': f{n}", count, ", ") + ", 'last': last}"
    yield view(f"{table}[request.args['k']]({INPUT})")


def many_overrides_of_one_method(count=100):
    yield "class Base:\n    def handle(self, x):\n        self.run(x)\n    def run(self, x):\n        pass"
    yield each("class C{n}(Base):\n    def run(self, x):\n        pass", count)
    yield f"class Last(Base):\n    def run(self, x):\n        {reached('x')}"
    yield "def dispatch(handler: Base):\n    " + f"handler.handle({INPUT})"


def many_aliases(count=20):
    yield view(
        each("a{n} = []", count),
        "chosen = a0",
        each("if request.args.get('k{n}'):\n    chosen = a{n}", count),
        f"chosen.append({INPUT})",
        reached(f"a{count - 1}[0]"),
        reached("a0[0]"),
    )


def many_registered_functions(count=100):
    yield "TABLE = {}\ndef register(f):\n    TABLE[f.__name__] = f\n    return f"
    yield each("@register\ndef f{n}(x):\n    pass", count) + f"\n@register\ndef last(x):\n    {reached('x')}"
    yield view(f"TABLE[request.args['k']]({INPUT})")


def many_members_by_a_prefix(count=100):
    yield "class Jobs:\n" + each("    def do_{n}(self, x):\n        pass", count)
    yield f"    def do_last(self, x):\n        {reached('x')}"
    yield view(f"getattr(Jobs(), 'do_' + request.args['k'])({INPUT})")


def many_methods_by_any_name(count=60):
    yield "class Jobs:\n" + each("    def do_{n}(self, x):\n        pass", count)
    yield f"    def last(self, x):\n        {reached('x')}"
    yield view(f"getattr(Jobs(), request.args['k'])({INPUT})")


def closure_with_many_cells(count=40):
    yield "def outer(x):\n" + each("    def f{n}():\n        return f{m}", count)
    yield f"    f{count} = z = x\n    def inner():\n        print({each('f{n}', count, ', ')})"
    yield f"        {reached('z')}\n    inner()"
    yield view(f"outer({INPUT})")


PROGRAMS = [
    closure_with_many_cells,
    many_registered_functions,
    many_members_by_a_prefix,
    many_methods_by_any_name,
    direct_recursion,
    recursion_that_rotates_its_arguments,
    recursion_that_rotates_its_arguments_into_a_sink,
    mutual_recursion,
    mutual_recursion_into_a_sink,
    recursion_down_nested_data,
    mutual_recursion_down_nested_data,
    recursion_that_builds_nested_data,
    recursion_down_a_linked_list,
    loop_that_shifts_variables,
    loop_that_shifts_a_parameter,
    loop_that_shifts_keys,
    call_chain_that_returns,
    call_chain_to_a_sink,
    call_chain_from_a_source,
    call_chain_of_methods,
    chain_of_globals,
    object_with_many_fields,
    object_with_many_fields_as_an_argument,
    dict_with_many_keys,
    many_objects_in_a_result,
    many_objects_changed,
    nested_data_in_a_result,
    nested_data_as_an_argument,
    nested_data_in_a_global,
    nested_data_written_by_a_callee,
    nested_objects,
    nested_loops,
    nested_closures,
    stacked_decorators,
    many_parameters,
    many_parts_of_a_parameter_joined,
    many_parts_of_a_parameter_in_sinks,
    many_sources_in_one_value,
    one_harmful_source_among_many_quoted,
    many_sources_in_one_global,
    many_callees_of_one_call,
    many_overrides_of_one_method,
    many_aliases,
]


def text_of(parts):
    return HEAD + "\n".join(parts) + "\n"


def analysed(text):
    return Engine(Options()).analyse(snapshot({"app.py": text}))


def lines_marked(mark, text):
    return {number for number, line in enumerate(text.splitlines(), 1) if line.endswith(f"# {mark}")}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_limit_loses_no_claim_and_proves_no_false_one(program):
    text = text_of(program())

    report = analysed(text)

    bases = {one.span.start_line: one.basis for one in report.findings if one.type == "command_injection"}
    assert lines_marked("reached", text) <= bases.keys()
    assert Basis.PROVEN not in map(bases.get, lines_marked("safe", text))
    assert {gap.kind for gap in report.gaps} <= {"budget"}


@pytest.mark.parametrize(
    "statements",
    [
        "STATE['x'] = part = {}\npart['k'] = %s",
        "STATE.setdefault('x', {})['k'] = %s",
        "global STATE\nSTATE = {'x': {}}\nSTATE['x']['k'] = %s",
    ],
)
def test_an_object_that_is_changed_after_it_was_stored_carries_its_data(statements):
    text = text_of(["STATE = {}", view(statements % INPUT), "def run():\n    " + reached("STATE['x']['k']")])

    report = analysed(text)

    assert {one.span.start_line for one in report.findings} == lines_marked("reached", text)


def many_functions_by_any_name(count=60):
    yield each("def do_{n}(x):\n    pass", count)
    yield "from . import app as jobs"
    yield view(f"getattr(jobs, request.args['k'])({INPUT})")


@pytest.mark.parametrize(
    "program",
    [
        many_functions_by_any_name,
        stacked_decorators,
        loop_that_shifts_variables,
        recursion_that_rotates_its_arguments,
    ],
)
def test_a_limit_on_what_is_followed_shows_as_a_gap(program):
    report = analysed(text_of(program()))

    assert {(gap.kind, gap.file_path) for gap in report.gaps} == {("budget", "app.py")}


def test_a_property_is_followed_in_a_callee_of_any_size():
    text = text_of(
        [
            "class Job:\n    def __init__(self, x):\n        self.x = x",
            "    @property\n    def command(self):\n        return self.x",
            "def busy():\n" + each("    print('{n}')", 600),
            "def run(job):\n    busy()\n    " + reached("job.command"),
            "def start(x):\n    run(Job(x))",
            view(f"start({INPUT})"),
        ]
    )

    report = analysed(text)

    assert {one.span.start_line for one in report.findings} == lines_marked("reached", text)


@pytest.mark.parametrize("length", [0, 600])
def test_text_that_a_caller_built_makes_a_sink_in_a_callee_of_any_size(length):
    text = text_of(
        [
            "import zipfile\ndef unpack(path):\n    zipfile.ZipFile(path)  # reached",
            "def process(path):\n" + each("    print('{n}')", length) + "\n    unpack(path)",
            "def start(name):\n    process('uploads/' + name)",
            view(f"start({INPUT})"),
        ]
    )

    report = analysed(text)

    assert {one.span.start_line for one in report.findings} == lines_marked("reached", text)
