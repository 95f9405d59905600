"""Whether an engine that has followed seeded edits of real code says what a new one says.

    python -m tests.benchmarks.exactness CHECKOUT... [--steps 30] [--seed 1] [--mode deep]

The edits fall in files that claims pass through or that read input. It exits 1 on any difference.
"""

import argparse
import ast
import random
import sys
import time
from pathlib import Path
from statistics import median

from lsp_server.contracts.grades import Mode
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.workspace import Workspace

_INPUT = 'flask.request.args["q"]'


def edited(chance, text):
    """One statement is deleted, repeated, or made to give input or a constant."""
    statements = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Assign | ast.Return | ast.Expr | ast.FunctionDef | ast.ImportFrom)
    ]
    if not statements:
        return text
    node, lines = chance.choice(statements), text.split("\n")
    first = min(one.lineno for one in (node, *getattr(node, "decorator_list", ()))) - 1
    indent = lines[first][: node.col_offset]
    if indent.strip():
        return text
    value = chance.choice((_INPUT, _INPUT, '"fixed"', "None"))
    replacements = [[f"{indent}pass"], lines[first : node.end_lineno] * 2]
    if isinstance(node, ast.Assign | ast.Return):
        head = f"{ast.unparse(node.targets[0])} =" if isinstance(node, ast.Assign) else "return"
        replacements += [[f"{indent}import flask; {head} {value}"]] * 3
    lines[first : node.end_lineno] = chance.choice(replacements)
    return "\n".join(lines)


def differences(root, options, chance, steps):
    original = snapshot = Workspace(root).snapshot()
    engine, wrong, seconds = Engine(options), 0, {"warm": [], "cold": []}
    report = engine.analyse(snapshot)
    python = [path for path in sorted(original.files) if path.endswith(".py") and _parses(original, path)]
    on_paths = {step.span.file_path for one in report.findings for path in one.paths for step in path}
    lively = [path for path in python if path in on_paths or "request" in original.files[path].text]
    for step in range(steps):
        texts = {}
        for path in chance.choices(lively or python, k=chance.choice((1, 1, 4, 12))):
            before = snapshot.files.get(path, original.files[path]).text
            texts[path] = None if chance.random() < 0.08 else edited(chance, before)
        # Going back to the start is a branch switch.
        snapshot = original if chance.random() < 0.2 else snapshot.with_texts(texts)
        warm, cold = (
            _timed(engine, snapshot, seconds["warm"]),
            _timed(Engine(options), snapshot, seconds["cold"]),
        )
        if (warm.findings, warm.gaps, warm.routes) != (cold.findings, cold.gaps, cold.routes):
            wrong += 1
            for side, own, other in (("warm", warm, cold), ("cold", cold, warm)):
                for one in {*own.findings, *own.gaps, *own.routes} - {
                    *other.findings,
                    *other.gaps,
                    *other.routes,
                }:
                    print(f"  step {step}, only {side}: {str(one)[:220]}")
    for side, taken in seconds.items():
        print(f"  CPU of a {side} run: median {median(taken):.1f} s, at most {max(taken):.1f} s")
    return wrong


def _timed(engine, snapshot, seconds):
    started = time.process_time()
    report = engine.analyse(snapshot)
    seconds.append(time.process_time() - started)
    return report


def _parses(snapshot, path):
    try:
        return bool(ast.parse(snapshot.files[path].text))
    except SyntaxError:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", type=Mode, default=Mode.DEEP)
    chosen = parser.parse_args()
    total = 0
    for root in chosen.checkouts:
        wrong = differences(root, Options(mode=chosen.mode), random.Random(chosen.seed), chosen.steps)
        print(f"{root.name}: {wrong} of {chosen.steps} states differ from a cold run", flush=True)
        total += wrong
    sys.exit(bool(total))


if __name__ == "__main__":
    main()
