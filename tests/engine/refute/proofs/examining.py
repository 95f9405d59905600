"""Each program marks a finding's place as «...», and `--- name` starts another file."""

import re
from textwrap import dedent

from lsp_server.contracts.spans import Span
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

IMPORTS = (
    "import contextlib, html, os, re, shlex, subprocess, sys, requests\nfrom django.db.models import RawSQL\n"
)
SQL, SHELL, XSS, PATH = "sql_injection", "command_injection", "xss", "path_traversal"


def body(text):
    return "def f(db, x):\n" + "".join(f"    {line}\n" for line in dedent(text).strip().split("\n"))


def examine(claim_type, program, engine=None, **more):
    parts = re.split(r"^--- (\S+)\n", f"--- app.py\n{IMPORTS}{program}", flags=re.MULTILINE)[1:]
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    path = next(path for path, text in texts.items() if "«" in text)
    number, line = next((n, line) for n, line in enumerate(texts[path].split("\n"), 1) if "«" in line)
    files = {path: SourceFile.of(re.sub("[«»]", "", text)) for path, text in texts.items()}
    engine = engine or Engine(Options())
    engine.analyse(Snapshot(files, **more))
    return engine.examine(claim_type, Span(path, number, line.index("«"), number, line.index("»") - 1))
