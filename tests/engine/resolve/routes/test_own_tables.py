"""Each folder of `applications` is imported, and our list must equal its framework's own route table.

A handler's line may also say what that table does not: `# layers:`, `# unapplied:` or `# methods:`.
"""

import re
from functools import cache
from pathlib import Path

import pytest

from tests.engine.resolve.routes.tables import endpoints_in, own_table

APPLICATIONS = sorted(one.parent for one in Path(__file__).with_name("applications").glob("*/main.py"))
MARK = re.compile(r"def (\w+)\(.*# (layers|unapplied|methods):(.*)")
WITH_NAMES = (
    "flask",
    "django",
    "rest_framework",
    "channels",
    "fastapi",
    "starlette",
    "aiohttp",
    "tornado",
    "bottle",
)

listed = cache(endpoints_in)


@pytest.mark.parametrize("root", APPLICATIONS, ids=lambda root: root.name)
def test_the_list_equals_the_frameworks_own(root):
    truth = set(own_table(root, "from main import served"))
    without_methods = {path for method, path, _, _ in truth if method == "*"}
    ours = {
        (
            "*" if one.path in without_methods else method,
            one.path,
            one.handler.short_name if one.handler else "",
            one.name if one.framework in WITH_NAMES else "",
        )
        for one in listed(root)
        for method in one.methods
    }
    assert ours == truth
    assert all(one.application for one in listed(root))


@pytest.mark.parametrize(
    ("root", "path", "name", "field", "expected"),
    [
        pytest.param(root, file.relative_to(root).as_posix(), *mark, id=f"{root.name}-{mark[0]}-{mark[1]}")
        for root in APPLICATIONS
        for file in sorted(root.rglob("*.py"))
        for mark in MARK.findall(file.read_text(encoding="utf-8"))
    ],
)
def test_a_handler_has_what_it_is_marked_with(root, path, name, field, expected):
    own = [
        one
        for one in listed(root)
        if one.handler and (one.handler.path, one.handler.short_name) == (path, name)
    ]
    found = {
        " ".join(part if field == "methods" else f"{part.kind}:{part.name}" for part in getattr(one, field))
        for one in own
    }
    assert found == {expected.strip()}
