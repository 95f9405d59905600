"""Input as a pattern, and as the subject of one that backtracks."""

import re
import sys

import regex
from flask import request

WORDS = re.compile(r"^([a-z]+ ?)*$")
SLUG = re.compile(r"^[a-z]+(-[a-z]+)*$")


def as_pattern(table):
    a = request.args["a"]
    re.compile(a).match("text")  # claim: regex_dos
    re.sub(f"({a})", "", "text")  # claim: regex_dos
    regex.search(a, "text")  # claim: regex_dos
    table["name"].str.contains(a)  # claim: regex_dos
    table["name"].str.contains(a, regex=False)
    regex.search(a, "text", timeout=1)
    re.compile(a)
    re.match(f"^{re.escape(a)}+", "text")
    re.match("|".join(map(re.escape, a.split())), "text")
    re.sub("a", a, "text")
    re.match(sys.argv[1], "text")
    if a.isalnum():
        re.match(a, "text")


def as_subject():
    a = request.args["a"]
    WORDS.match(a)  # claim: regex_dos
    re.fullmatch(r"(\w+\s?)+", a)  # claim: regex_dos
    re.sub(r"(\d+,?)+;", "", re.escape(a))  # claim: regex_dos
    re.fullmatch(r"(?:ab|A.)*", a, re.IGNORECASE)  # claim: regex_dos
    re.fullmatch(r"(?:ab|A.)*", a)
    SLUG.match(a)
    WORDS.match("a fixed text")
    # Nothing can fail after the ambiguous part.
    re.match(r"(\w+\s?)+", a)


def is_sentence(text):
    return WORDS.match(text)  # claim: regex_dos


def through_a_helper():
    is_sentence(request.args["a"])
