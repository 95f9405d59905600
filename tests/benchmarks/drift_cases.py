"""Spans in a git history, each with the place that it has some commits later.

Labels come from exact text and `ast` names, never from a diff or a similarity. Unclear spans are left out.

    same          its text is unique, and on the same lines
    moved         its text is unique in both trees, and elsewhere
    edited        a whole function that keeps its name, and whose old text is nowhere
    gone          its function's name and distinctive lines are nowhere
    twin          its text is in its file twice or more, and once in its function
    renamed       a whole function whose name is nowhere, and whose body is now another name's
    edited range  part of a function whose first and last lines survive there, with other text between
"""

import ast
import random
import re
import subprocess
import warnings
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

FIRST_KINDS = ("same", "moved", "edited", "gone", "twin")


class Case(NamedTuple):
    kind: str
    span: tuple
    expected: tuple | None
    weight: float
    """How many cases of its kind it stands for."""


def git(checkout, *arguments):
    output = subprocess.run(["git", "-C", checkout, *arguments], check=True, stdout=subprocess.PIPE).stdout
    return output.decode("utf-8", "replace")


@cache
def blob_lines(checkout, blob):
    return tuple(re.split(r"\r\n|\r|\n", git(checkout, "cat-file", "blob", blob).removeprefix("\ufeff")))


@lru_cache(maxsize=4096)
def functions_of(lines):
    """The first and last lines of each function, by its dotted name."""
    found = defaultdict(list)

    def visit(node, scope):
        for child in ast.iter_child_nodes(node):
            is_function = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef)
            inner = [*scope, child.name] if is_function or isinstance(child, ast.ClassDef) else scope
            if is_function:
                found[".".join(inner)].append((child.lineno, child.end_lineno))
            visit(child, inner)

    try:
        with warnings.catch_warnings(action="ignore"):
            visit(ast.parse("\n".join(lines)), [])
    except (SyntaxError, ValueError):
        return {}
    return dict(found)


class Tree:
    """The Python files of a commit. A span is a path, a first line and a last line."""

    def __init__(self, checkout, commit):
        entries = (e.split(None, 3) for e in git(checkout, "ls-tree", "-rz", commit).split("\0") if e)
        self.files = {
            path: blob_lines(checkout, blob)
            for mode, _, blob, path in entries
            if mode.startswith("100") and path.endswith(".py")
        }
        self.texts = {path: "\n".join(lines) for path, lines in self.files.items()}
        self.places, self.definitions = defaultdict(list), defaultdict(list)
        for path, lines in self.files.items():
            for number, line in enumerate(lines, 1):
                self.places[line.strip()].append((path, number))
            for name, spans in functions_of(lines).items():
                self.definitions[name] += [(path, *span) for span in spans]
        # By pattern, so that files which `ast` refuses count too.
        self.names = {n for text in self.texts.values() for n in re.findall(r"\b(?:def|class)\s+(\w+)", text)}

    def text(self, path, first, last):
        return self.files[path][first - 1 : last]

    def find(self, text):
        spans = ((path, n, n + len(text) - 1) for path, n in self.places.get(text[0].strip(), ()))
        return [span for span in spans if self.text(*span) == text]


def commit_pairs(checkout, seed, gaps, pairs, cap):
    """Yields the old tree, the new tree and their cases."""
    history = git(checkout, "rev-list", "--first-parent", "-1000", "HEAD").split()
    rng, own_rng = random.Random(seed), random.Random(seed)
    for gap in gaps:
        for index in rng.sample(range(len(history) - gap), pairs):
            old, new = Tree(checkout, history[index + gap]), Tree(checkout, history[index])
            groups = defaultdict(list)
            for name, function, span in _spans(old, rng):
                if found := _label(old, new, name, function, span) or _further(
                    old, new, name, function, span
                ):
                    groups[found[0]].append((span, found[1]))
            cases = []
            for kind, group in sorted(groups.items()):
                kept = (rng if kind in FIRST_KINDS else own_rng).sample(group, min(cap, len(group)))
                cases += [Case(kind, span, expected, len(group) / len(kept)) for span, expected in kept]
            yield old, new, cases


def _spans(tree, rng):
    """Each function of three lines or more, and up to three ranges of 3 to 15 lines in it."""
    for path, lines in tree.files.items():
        for name, ((first, last), *namesakes) in functions_of(lines).items():
            if namesakes or last - first < 2:
                continue
            spans = {(first, last)}
            for _ in range(3 if last - first >= 3 else 0):
                size = rng.randint(3, min(15, last - first))
                start = rng.randint(first + 1, last - size + 1)
                if lines[start - 1].strip() and lines[start + size - 2].strip():
                    spans.add((start, start + size - 1))
            yield from ((name, (path, first, last), (path, *span)) for span in sorted(spans))


def _inside(span, outer):
    return span[0] == outer[0] and outer[1] <= span[1] and span[2] <= outer[2]


def _heir(old, new, name, path):
    """The one function of that name in the same file or, if it left, in the whole tree."""
    found = [span for span in new.definitions.get(name, ()) if span[0] == path]
    if not found and len(old.definitions[name]) == 1:
        found = new.definitions.get(name, ())
    return found[0] if len(found) == 1 else None


def _label(old, new, name, function, span):
    path, text = span[0], old.text(*span)
    before, after, heir = old.find(text), new.find(text), _heir(old, new, name, path)
    if len(before) == len(after) == 1:
        if heir and (after[0] != heir if span == function else not _inside(after[0], heir)):
            return None
        return "same" if after[0] == span else "moved", after[0]
    if heir and sum(s[0] == path for s in before) > 1 and sum(s[0] == heir[0] for s in after) > 1:
        mine = [s for s in after if _inside(s, heir)]
        if len(mine) == 1 == sum(_inside(s, function) for s in before):
            return "twin", mine[0]
    if after:
        return None
    if heir:
        return ("edited", heir) if span == function else None
    stripped = map(str.strip, old.text(*function))
    distinctive = {line for line in stripped if len(line) >= 20 and len(old.places[line]) == 1}
    is_unnamed = name.rpartition(".")[2] not in new.names
    is_erased = len(distinctive) >= 3 and distinctive.isdisjoint(new.places)
    return ("gone", None) if is_unnamed and is_erased and distinctive & set(map(str.strip, text)) else None


def _further(old, new, name, function, span):
    text, heir = old.text(*span), _heir(old, new, name, span[0])
    if new.find(text):
        return None
    if span == function and name.rpartition(".")[2] not in new.names:
        bodies = new.find(text[1:]) if len(old.find(text[1:])) == 1 else []
        whole = (bodies[0][0], bodies[0][1] - 1, bodies[0][2]) if len(bodies) == 1 else None
        return ("renamed", whole) if any(whole in spans for spans in new.definitions.values()) else None
    if span == function or heir is None:
        return None
    ends = []
    for line in (text[0].strip(), text[-1].strip()):
        was = [n for path, n in old.places[line] if _inside((path, n, n), function)]
        now = [n for path, n in new.places.get(line, ()) if _inside((path, n, n), heir)]
        ends += now if len(line) >= 10 and len(was) == len(now) == 1 else []
    return ("edited range", (heir[0], *ends)) if len(ends) == 2 and ends[0] < ends[1] else None
