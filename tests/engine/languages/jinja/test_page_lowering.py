import random

import pytest

from lsp_server.contracts.spans import Span
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.places import place_of
from lsp_server.engine.languages.jinja.lowering import lower
from lsp_server.engine.languages.jinja.subjects import Subjects
from tests.engine.validity import assert_valid

SINGLE, DOUBLE = "single-quoted attribute", "double-quoted attribute"


def spelt(code, index):
    step = code[index]
    args = [spelt(code, arg) for arg in step.args]
    if step.op is Op.CONSTANT:
        return repr(step.value)
    if step.op is Op.PARAMETER:
        return f"${step.value}"
    if step.op is Op.ITEM and args[0] == "$0":
        return code[step.args[1]].value
    if step.op is Op.IMPORT:
        return f"{step.name.removeprefix('template.')}.{step.value}"
    if step.op is Op.CALL:
        return f"{args[0]}({', '.join(args[1:])})"
    return f"{step.name or step.op.name.lower()}({', '.join(args)})"


def writes(text, key=""):
    """What the page writes and renders, each as the escaping in force and a formula."""
    module = lower(text)
    assert_valid(module)
    assert not module.errors
    code = module.functions[key].instructions
    return [spelt(code, index) for index, step in enumerate(code) if step.op in (Op.EMIT, Op.RENDER)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ a.b|safe }}", ["default(filters.safe(b(a)))"]),
        ("{{ a.0|default:b.c|cut:' ' }}", ["default(filters.cut(filters.default(item(a, 0), c(b)), ' '))"]),
        (
            "{{- a ~ url_for('x', y={'k': {'l': '}}'}}) -}}",
            ["default(concat(a, globals.url_for('x', dict('k', dict('l', '}}')))))"],
        ),
        ("{{ request.args }}", ["default(args(phi(request, globals.request)))"]),
        ("{% autoescape off %}{{ a }}{% endautoescape %}{{ b }}", ["off(a)", "default(b)"]),
        (
            "{% autoescape false %}{% filter force_escape %}{{ a }}{% endfilter %}{% endautoescape %}",
            ["off(filters.force_escape(a))"],
        ),
        (
            "{% for k, a in d.items %}{{ a }}{% empty %}{{ k }}{% endfor %}{{ a }}",
            ["default(unpack(element(items(d))))", "default(k)", "default(a)"],
        ),
        ("{% if b %}{% set a = c %}{% endif %}{{ a }}", ["default(phi(a, c))"]),
        (
            "{% with a=b c=a %}{{ c }}{% endwith %}{% with b as a %}{{ a }}{% endwith %}{{ a }}",
            ["default(a)", "default(b)", "default(a)"],
        ),
        ("{% blocktrans with a=b|safe count n=c %}{{ a }}{% endblocktrans %}", ["default(filters.safe(b))"]),
        ("{% url 'x' a as b %}{{ b }}{% firstof c d %}", ["default(tags.url('x', a))", "default(phi(c, d))"]),
        ("{# {{ a }} #}{% comment %}{{ a }}{% endcomment %}{% raw %}{{ a }}{% endraw %}", []),
        ("{% include 'p' with a=b only %}{% include c %}", ["default('p', dict('a', b))", "default(c, $0)"]),
        (
            "{% import 'p' as p %}{% from 'q' import m as n with context %}{{ p.m(a) }}{{ n() }}",
            ["default(page:p.m(dict(), a))", "default(page:q.m($0))"],
        ),
        (
            "{% extends 'p' %}{{ a }}{% block x %}{{ b }}{% endblock %}"
            "{% block y %}{{ block.super }}{% endblock %}",
            ["default(b)", "default('p', dict($0, 'block:x', True))"],
        ),
        ("{% for a in b %}{% raw a %}{% end %}{% autoescape None %}{{ a }}", ["off(element(b))", "off(a)"]),
        (
            "% for a in b:\n{{!a}}\n% end\n% include('p', c=a)",
            ["off(element(b))", "default('p', dict($0, 'c', a))"],
        ),
        ("{{ [x.y for x in a] }}", ["default(unknown(x, x, a))"]),
    ],
)
def test_what_a_page_writes(text, expected):
    assert writes(text) == expected


def test_a_macro_takes_the_variables_first():
    text = "{% set t = a %}{% macro m(x, y=1) %}{{ x }}{{ t }}{% endmacro %}{{ m(b) }}"
    assert writes(text, "m") == ["default($1)", "default(t)"]
    assert writes(text) == ["default(m()(dict($0, 't', a), b))"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>@</p> a < b @ <!-- <a href='@'> -->", ["", "", ""]),
        (
            "<a title='a > @' href=\"@/@\" id=@ @>@",
            [SINGLE, f"{DOUBLE}, link", DOUBLE, "tag", "tag", ""],
        ),
        (
            "<a href='{% if a %}@{% else %}@{% endif %}'><a href='{% url 'a' %}?@'><img src='@'>",
            [f"{SINGLE}, link", f"{SINGLE}, link", SINGLE, SINGLE],
        ),
        (
            "<a onClick='f(\"@\", @)' href='javascript:@'>",
            [f"{SINGLE}, handler string", f"{SINGLE}, script", f"{SINGLE}, script"],
        ),
        ("<script>a = @; b = '<b>@' // it's\n@</SCRIPT>@", ["script", "script string", "script", ""]),
        ("<script type='text/template'>@</script><textarea><a href='@'></textarea>", ["", ""]),
    ],
)
def test_places(html, expected):
    code = lower(html.replace("@", "{{ v|f('\">') }}")).functions[""].instructions
    assert [", ".join(step.labels) for step in code if step.op is Op.EMIT] == expected


def test_an_output_has_its_own_place_and_subject():
    text = "{{ a|safe }}\r\n😀 {{a | safe}}"
    module = lower(text)
    index = max(i for i, step in enumerate(module.functions[""].instructions) if step.op is Op.EMIT)
    place = place_of(module.places[""], index)
    assert place == [2, 2, 2, 14]
    subject = Subjects(text).at(Span("a.html", *place))
    assert (subject.sink_text, subject.ordinal) == ("{{a|safe}}", 1)


def test_a_bad_tag_costs_only_itself():
    module = lower("{% for %}{{ a }}{% endfor %}\n{{ b")
    assert module.errors == [(1, "`for` could not be read")]
    assert sum(step.op is Op.EMIT for step in module.functions[""].instructions) == 1


def test_nonsense_never_raises():
    chance = random.Random(0)
    words = "if elif else for in endfor endif end set = with as block endblock"
    words += " macro endmacro call include extends import"
    words = [
        *words.split(),
        "from",
        "break",
        "a",
        "m",
        "'s'",
        "1",
        *"()[]{},.|:~-",
        "%} {%",
        "%} {%",
        "}} {{",
        "%} {{",
        "}} {%",
    ]
    for _ in range(1500):
        assert_valid(lower("{% " + " ".join(chance.choices(words, k=40)) + " %}"))
    for repeated in ("{% if a %}", "{{ ", "{{ (", "{% '", "<a b='", "{{ a" + "|f" * 2000 + " }}"):
        assert_valid(lower(repeated * (20000 // len(repeated)) + "}} %}"))
