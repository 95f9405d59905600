"""Holds the verdicts on patterns to the steps that a plain backtracking matcher takes."""

import random
import re
from itertools import product

import pytest

from lsp_server.engine.models.alphabets import parse
from lsp_server.engine.models.backtracking import is_exponential

MANY_STEPS = 30_000


@pytest.mark.parametrize(
    ("pattern", "method"),
    [
        (r"(a+)+$", "match"),
        (r"(a|aa)+", "fullmatch"),
        (r"(\w+\s?)+", "fullmatch"),
        (r"(a*)*b", "search"),
        (r"(a+?)+?b", "sub"),
        (r"(.*)*$", "match"),
        (r"(a{1,3})+b", "match"),
        (r"(\d+){1,40}x", "match"),
        (r'"(\\.|[^"])*"x', "match"),
        (r"^(?!-)([a-z0-9]+-?)+\.com$", "match"),
        (r"^([a-zA-Z0-9_.\-])+@(([a-zA-Z0-9\-])+\.)+([a-zA-Z0-9]{2,4})+$", "match"),
        (r"(a+)+b|a", "match"),
    ],
)
def test_a_pattern_that_backtracks(pattern, method):
    assert is_exponential(pattern, 0, method)


@pytest.mark.parametrize(
    ("pattern", "method"),
    [
        (r"(a+)+", "match"),
        (r"(a+)+b?", "search"),
        (r"(?s)(.*)*$", "match"),
        (r"a|(a+)+b", "match"),
        (r"(\w|\d)+$", "match"),
        (r"\w+(\s\w+)*$", "match"),
        (r"([a-z]{1,63}\.)+[a-z]+$", "match"),
        (r"([a-f]{32})+$", "match"),
        (r'"(\\.|[^"\\])*"x', "match"),
        (r"(\w+\b\s?)+$", "match"),
        (r"(a++)+b", "match"),
        (r"(?>a+)+b", "match"),
        (r"a*a*a*b", "match"),
        (r"(a+){2}b", "match"),
        (r"(a+", "match"),
        (r"((a{1,9}){99}){999}x+", "match"),
    ],
)
def test_a_pattern_that_does_not_or_is_not_decided(pattern, method):
    assert not is_exponential(pattern, 0, method)


class TooManySteps(Exception):
    pass


def steps_to_match(parsed, text, method):
    """Whether it matches, and how many characters were tried on the way."""
    steps = 0

    def sequence(items, at, then):
        nonlocal steps
        if not items:
            return then(at)
        (code, operand), rest = items[0], lambda after: sequence(items[1:], after, then)
        if code.name == "SUBPATTERN":
            return sequence(list(operand[-1]), at, rest)
        if code.name == "BRANCH":
            return any(sequence(list(branch), at, rest) for branch in operand[1])
        if code.name.endswith("REPEAT"):
            return repeat(operand, code.name == "MAX_REPEAT", at, 0, None, rest)
        if code.name == "AT":
            return at == len(text) and rest(at)
        if (steps := steps + 1) > MANY_STEPS:
            raise TooManySteps
        allowed = [operand] if code.name == "LITERAL" else [point for _, point in operand]
        return at < len(text) and ord(text[at]) in allowed and rest(at + 1)

    def repeat(operand, is_greedy, at, count, last, then):
        least, most, body = operand

        def again():
            begun = at if count >= least else None
            return sequence(
                list(body), at, lambda after: repeat(operand, is_greedy, after, count + 1, begun, then)
            )

        if count < least:
            return again()
        if count == most or at == last:
            return then(at)
        return (again() or then(at)) if is_greedy else (then(at) or again())

    return sequence(list(parsed), 0, lambda end: method == "match" or end == len(text)), steps


def generated(chance, depth):
    if not depth:
        return chance.choice(["a", "a", "b", "[ab]"])
    first, second = generated(chance, depth - 1), generated(chance, chance.randrange(depth))
    repeated = f"(?:{first}){chance.choice(['*', '+', '+', '?', '+?'])}"
    return chance.choice([first + second, f"(?:{first}|{second})", repeated, repeated])


def words(letters, longest):
    return ["".join(word) for length in range(longest + 1) for word in product(letters, repeat=length)]


def grows_exponentially(parsed, method):
    """From 14 repeats to 18, these patterns' polynomials grow less than fivefold."""
    middles = [word for word in words("ab", 3) if word not in ("", "aaa", "bbb")]
    for start, middle, end in product(words("ab", 2), middles, ("c", "", "a", "b")):
        try:
            _, fewer = steps_to_match(parsed, start + middle * 14 + end, method)
            if fewer > 500 and steps_to_match(parsed, start + middle * 18 + end, method)[1] > 5 * fewer:
                return True
        except TooManySteps:
            return True
    return False


@pytest.mark.parametrize("seed", range(2))
def test_verdicts_agree_with_counted_steps(seed):
    chance, verdicts = random.Random(seed), set()
    for _ in range(40):
        pattern = generated(chance, 3) + chance.choice(["", "b", r"\Z"])
        parsed, method = parse(pattern), chance.choice(["match", "fullmatch"])
        for text in words("abc", 3):
            assert steps_to_match(parsed, text, method)[0] == bool(getattr(re, method)(pattern, text)), (
                pattern
            )
        verdicts.add(verdict := is_exponential(pattern, 0, method))
        assert verdict == grows_exponentially(parsed, method), (pattern, method)
    assert verdicts == {True, False}
