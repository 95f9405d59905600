"""Seeded programs that build a string from input and their own values, and give it to a sink."""

import random
from typing import NamedTuple

from tests.edits.quick_fixes.fixing import Running, fix_all, function

FUNCTIONS = 70


class Piece(NamedTuple):
    code: str
    is_plain: bool
    """Whether a program made of such pieces alone must get a fix."""


def pieces(plain, other):
    return [*(Piece(code, True) for code in plain), *(Piece(code, False) for code in other)]


def pick(chance, choices):
    wants_plain = chance.random() < 0.75
    return chance.choice([one for one in choices if one.is_plain == wants_plain] or choices)


def inputs(key, *other):
    """Ways to give the variable `key` a value from the request."""
    read = f"request.args['{key}']"
    plain = [read, f"request.args.get('{key}')", f"{read}.strip()", f"str({read})", f"read_{key}()"]
    return pieces(plain, [one.replace("$", read) for one in other])


def built(chance, text):
    """The code for a text with `<<name>>` in it, in one of the ways to build a string."""
    cut = text.replace("<<", "\0").replace(">>", "\0").split("\0")
    literals, names = cut[::2], cut[1::2]
    braces = [one.replace("{", "{{").replace("}", "}}") for one in literals]
    return chance.choice(
        [
            "f" + repr("".join(a + (b and f"{{{b}}}") for a, b in zip(braces, [*names, ""], strict=True))),
            " + ".join(one if at % 2 else repr(one) for at, one in enumerate(cut) if one),
            f"{'%s'.join(one.replace('%', '%%') for one in literals)!r} % ({', '.join(names)},)",
            f"{'{}'.join(braces)!r}.format({', '.join(names)})",
        ]
    )


USES = pieces(
    [
        "return SINK(TEXT)",
        "text = TEXT\nreturn SINK(text)",
        "text = TEXT\nother = 1\nif other:\n    return SINK(text)",
        "text = ''\nlen(text)\ntext = TEXT\nresult = SINK(text)\ntext = ''\nlen(text)\nreturn result",
        "text = TEXT\nword = own = 'changed'\nreturn SINK(text)",
    ],
    [
        "text = TEXT\nreturn text, SINK(text)",
        "text = TEXT\nresult = SINK(text)\nif not request:\n    text = ''\nreturn text, result",
        "text = TEXT\nif request:\n    text = TEXT\nreturn SINK(text)",
        "text = TEXT\nfor word in ['y']:\n    return SINK(text)",
        "text = TEXT\ndef change():\n    nonlocal word\n    word = 'y'\nchange()\nreturn SINK(text)",
    ],
)


def generate(seed, header, texts, variables, sinks):
    """The program, and for each function whether it is a plain case."""
    chance, plain = random.Random(seed), {}
    program = header + "".join(
        function(f"read_{key}", f"return request.args['{key}']") for key in ("word", "count")
    )
    for number in range(FUNCTIONS):
        text, use = pick(chance, texts), pick(chance, USES)
        values = {
            name: pick(chance, choices) for name, choices in variables.items() if f"<<{name}>>" in text.code
        }
        before, after = chance.choice(sinks).split("$")
        call = use.code.replace("SINK(TEXT)", f"{before}TEXT{after}").replace(
            "SINK(text)", f"{before}text{after}"
        )
        lines = ["word = ''"] * ("word" not in values) + [
            f"{name} = {one.code}" for name, one in values.items()
        ]
        program += function(
            f"case_{number}", "\n".join([*lines, call.replace("TEXT", built(chance, text.code))])
        )
        plain[f"case_{number}"] = all(one.is_plain for one in (text, use, *values.values()))
    return program, plain


def fixed_cases(project, program, plain):
    text, offered = fix_all(project, program)
    assert not [name for name in plain if plain[name] and not offered.get(name)], program
    assert sum(plain.values()) >= 10
    assert not all(offered.values())
    return Running(program), Running(text), [name for name in offered if offered[name]], text


def code_of(name, *programs):
    return "\n".join(one.partition(f"def {name}(")[2].partition("\n\n")[0] for one in programs)
