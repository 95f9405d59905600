"""Before Python 3.11.5, which Debian 12 lacks, a possessive repeat of a group keeps what a failed try read.

That changed digests and the bounds of secrets. An atomic group gives it back, so write `(?>...)*+`.
"""

import re
from pathlib import Path

import pytest

import lsp_server

TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?>|\(|\)(?P<possessive>(?:[*+?]|\{[\d,]*\})\+)?")


def has_unsafe_repeat(line):
    opened = []
    for token in TOKEN.finditer(line):
        if token[0].startswith("("):
            opened.append(token[0])
        elif token[0].startswith(")") and (opened.pop() if opened else "") != "(?>" and token["possessive"]:
            return True
    return False


@pytest.mark.parametrize(
    ("pattern", "is_unsafe"),
    [(r"(?:a|[)]b)*+", True), (r"(?>(?:ab){1,9}+)", True), (r"(?>a|(?!b).)*+", False), (r"\)++[)]*+", False)],
)
def test_the_search_finds_them(pattern, is_unsafe):
    assert has_unsafe_repeat(pattern) is is_unsafe


def test_no_pattern_repeats_a_plain_group_possessively():
    files = Path(lsp_server.__file__).parent.rglob("*.py")
    lines = (line for file in files for line in file.read_text("utf-8").splitlines() if "+" in line)
    assert list(filter(has_unsafe_repeat, lines)) == []
