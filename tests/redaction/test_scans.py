"""A command searches only the text that the one before it did not, and masks the same."""

import pytest

from lsp_server.redaction import credentials, files, scanner
from tests.client import Client

TOKEN = "ghp_" + "R7kq2Lm9Xw4Tb8Vn1Zc6Hd3Jf5Gs0PaYe2Ui"
VIEW = 'import os\nfrom flask import request\n\n\ndef view():\n    os.system("x {} " + request.args["q"])\n'


@pytest.fixture
def searched(monkeypatch):
    texts = []

    def counting(search):
        return lambda text: texts.append(getattr(text, "text", text)) or search(text)

    for module in (credentials, scanner):
        monkeypatch.setattr(module, "_search", counting(module._search))
    return texts


def check(project, **arguments):
    """As a new process would, with no file's secrets in memory."""
    files._file.cache_clear()
    result = Client.at(project.root).run("check", arguments)
    return result.model_dump(include={"claims", "evidences"}), result.metrics["masked"]


def test_only_changed_text_is_searched_again(project, searched):
    project.write({"a.py": VIEW.format(TOKEN), "b.py": VIEW.format("tea")})
    first = check(project)
    assert TOKEN not in str(first)
    searched.clear()

    assert check(project) == first
    assert searched == []

    project.write({"b.py": VIEW.format(TOKEN[:-4] + "Qq7x")})
    after_edit = check(project)
    assert "Qq7x" not in str(after_edit)
    assert VIEW.format(TOKEN) not in searched
    assert after_edit == check(project, no_cache=True)


def test_the_cache_holds_no_secret(project):
    check(project.write({"a.py": VIEW.format(TOKEN)}))
    assert TOKEN[4:].encode() not in (project.workspace.cache_dir / "secret_scans.sqlite").read_bytes()
