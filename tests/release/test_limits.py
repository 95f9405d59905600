"""Input past a limit is refused with its cause, in a process that has little memory to spend."""

import json
import re
import subprocess
import sys

import pytest

MEMORY_CAP = 1024 * 1024 * 1024
CPU_SECONDS = 60
GIGABYTES = object()

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits and sparse files")

DEEP_JSON = "[" * 1_000_000
WIDE_JSON = "[" + "[]," * 10_000_000 + "[]]"
LONG_KEY = "a." * 300_000 + "a = 1"
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
EVIDENCE = "ctx/evidence/100_x.evidence.md"

JSON_READERS = {
    "sarif": ("x.sarif", "check --import x.sarif"),
    "spec": ("x.json", "validate x.json"),
    "bundle": ("x.json", "verify x.json"),
    "policy": ("x.json", "policy verify x.json"),
    "findings": ("x.json", "claims submit x.json"),
    "tour": ("x.tour", "evidence import x.tour"),
    "verdict": ("ctx/verdicts/c_0123456789abcdef.json", "check"),
}
TOML_READERS = {
    "settings": ("claimant.toml", "check"),
    "template": ("ctx/templates/x.toml", "check"),
    "campaign": ("x.toml", "campaign x.toml"),
}
CASES = {
    **{f"{kind}-deep": (*reader, DEEP_JSON) for kind, reader in JSON_READERS.items()},
    **{f"{kind}-huge": (*reader, GIGABYTES) for kind, reader in (JSON_READERS | TOML_READERS).items()},
    **{f"{kind}-long-key": (*reader, LONG_KEY) for kind, reader in TOML_READERS.items()},
    "sarif-wide": (*JSON_READERS["sarif"], WIDE_JSON),
    "template-deep": (*TOML_READERS["template"], "a = " + "[" * 100_000),
    "baseline-deep": ("ctx/baseline.jsonl", "check", DEEP_JSON),
    "baseline-huge": ("ctx/baseline.jsonl", "check", GIGABYTES),
    "advice-huge": ("ctx/policy/x.json", "check", GIGABYTES),
    "evidence-huge": (EVIDENCE, "evidence list", GIGABYTES),
    "evidence-deep": (EVIDENCE, "evidence list", f"---\ntags: {'[' * 100_000}\n---\n"),
    "evidence-aliases": (
        EVIDENCE,
        "evidence list",
        f"---\n{ALIAS_BOMB}tags: *a60\njustification: *a60\n---\n",
    ),
    "flow-huge": ("ctx/flows/x.md", "flow list", GIGABYTES),
    "source-huge": ("x.py", "check", GIGABYTES),
    "source-deep": ("x.py", "check", "x = " + "(" * 200_000 + "f(y" + ")" * 200_000),
    "pin-huge": ("x.txt", "evidence add x.txt --why because", GIGABYTES),
}


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.mark.parametrize("case", CASES)
def test_the_file_is_named_and_nothing_crashes(project, case):
    name, command, content = CASES[case]
    project.write(
        {".git/HEAD": "", "a.py": "x = 1\n", name: b"" if content is GIGABYTES else content.encode()}
    )
    if content is GIGABYTES:
        with (project.root / name).open("wb") as sparse:
            sparse.truncate(4 * MEMORY_CAP)
    done = subprocess.run(
        [sys.executable, "-m", "lsp_server", *command.split(), "--format", "json"],
        cwd=project.root,
        capture_output=True,
        encoding="utf-8",
        preexec_fn=capped,
    )
    assert json.loads(done.stdout).get("error_code") != "INTERNAL_ERROR", done.stderr
    assert "Out of memory" not in done.stderr
    said = done.stdout + done.stderr
    assert name.rpartition("/")[2] in said
    # Aliases are never expanded, so that file meets no limit.
    assert re.search("MiB|nested|more than|brackets|syntax", said) or case == "evidence-aliases"
    assert len(done.stdout) < 100_000
