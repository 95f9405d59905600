"""A path in a setting works as it was meant or is refused, and a repository cannot undo the user's."""

import json
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masking import Masking
from lsp_server.workspace.typed_paths import as_folder, as_pattern

FILES = ["data/lists/a.py", "data/b.py", "shop/data/lists/c.py", "other.py"]


def settings_of(project, home, users, repositorys):
    (home / "claimant.toml").write_text(users)
    return project.write({"claimant.toml": repositorys}).workspace.settings


def forbidding(*patterns):
    return f"forbidden_paths = {json.dumps(patterns)}"


@pytest.mark.parametrize(
    "typed",
    [
        *("./data/lists/", "./data/lists", "data\\lists\\", ".\\data\\lists", "data\\lists\\*.py"),
        *("data//lists/", "data/./lists/.", " data/lists/ ", "/data/lists/", "{root}/data/lists/"),
        *("~/project/data/lists", "~/*/data/lists/*.py", "{link}/data/lists/"),
    ],
)
def test_a_folder_however_it_is_typed(project, claimant_home, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(project.root.parent))
    (link := claimant_home / "link").symlink_to(project.root)
    patterns = json.dumps([typed.format(root=project.root, link=link)])
    project.write(dict.fromkeys(FILES, ""))
    settings = settings_of(project, claimant_home, f"forbidden_paths = {patterns}\nexclude = {patterns}", "")
    assert [path for path in FILES if is_forbidden(path, settings)] == ["data/lists/a.py"]
    assert project.workspace.snapshot().excluded == ("data/lists/a.py",)


@pytest.mark.parametrize(
    ("typed", "root", "pattern"),
    [
        ("/tmp/*", "/tmp/work/shop", "/tmp/*"),
        ("/app/", "/app", "/app/"),
        ("/home/migrations/", "/home/ann/shop", "/home/migrations/"),
        ("/home/ann/clients/", "/home/ann/clients/shop", "/**"),
        ("/home/ann/**/data/", "/home/ann/clients/shop", "/**/data/"),
        ("/home/*/shop/data/", "/home/ann/shop", "/data/"),
        ("/home/ann/blog/data/", "/home/ann/shop", "/home/ann/blog/data/"),
        ("!./data/a", "/srv/shop", "!/data/a"),
        ("./", "/srv/shop", "/**"),
        (".env", "/srv/shop", ".env"),
        ("\\#notes", "/srv/shop", "\\#notes"),
        ("pages/\\[id\\]/", "/srv/shop", "pages/\\[id\\]/"),
        ("{{cookiecutter.name}}/", "/srv/shop", "{{cookiecutter.name}}/"),
    ],
)
def test_a_pattern_is_told_from_an_absolute_path(typed, root, pattern):
    assert as_pattern(typed, Path(root), may_be_absolute=True) == pattern


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("{root}/data/", "absolute path. Write it from the workspace's root, as '/data/'"),
        ("/Users/ann/shop/data/", "absolute path"),
        ("C:\\shop\\data", "absolute path"),
        ("\\\\server\\share\\data", "absolute path"),
        ("~/data", "absolute path"),
        ("../data", "holds `..`"),
        ("data\new", "control character"),
        ("*.{{csv,xls}}", "braces"),
        ("#", "comment"),
    ],
)
def test_what_would_forbid_nothing_is_refused(project, claimant_home, typed, words):
    with pytest.raises(ClaimantError, match=rf"claimant\.toml.*`forbidden_paths`.*{words}"):
        settings_of(project, claimant_home, "", forbidding(typed.format(root=project.root)))


def test_a_repository_cannot_make_the_users_absolute_path_read_as_a_pattern(project, claimant_home):
    project.write({f"{project.root.relative_to('/')}/decoy": ""})
    settings = settings_of(project, claimant_home, forbidding(f"{project.root}/data/"), "")
    assert is_forbidden("data/a.csv", settings)


@pytest.mark.parametrize("typed", ["customers/", "./customers/*.csv"])
def test_a_pattern_that_names_a_link_forbids_what_it_leads_to(project, claimant_home, typed):
    project.write({"data/lists/a.csv": "name\n"})
    (project.root / "customers").symlink_to("data/lists")
    settings = settings_of(project, claimant_home, "", forbidding(typed))
    assert is_forbidden(project.workspace.relative("customers/a.csv"), settings)
    assert not is_forbidden("data/b.csv", settings)


def test_source_roots_as_typed(tmp_path):
    typed = [".\\services\\api", "services/api/", f"{tmp_path}/services/api", ".", str(tmp_path)]
    assert [as_folder(one, tmp_path) for one in typed] == ["services/api"] * 3 + [""] * 2


@pytest.mark.parametrize(
    ("users", "repositorys", "forbidden"),
    [
        (["mine/"], ["ours/"], ["mine/a", "ours/a", ".env.example"]),
        (["mine/"], [], ["mine/a", ".env.example"]),
        (["mine/"], ["!mine/", "!mine/a", "!.env.example"], ["mine/a"]),
        (["!ours/a", "!.env.example"], ["ours/"], ["ours/a"]),
        ([".env.*"], ["!*"], [".env.example"]),
        (["mine/", "!mine/a"], ["ours/"], ["ours/a", ".env.example"]),
    ],
)
def test_the_two_lists_add_up(project, claimant_home, users, repositorys, forbidden):
    settings = settings_of(project, claimant_home, forbidding(*users), forbidding(*repositorys))
    for used in (settings, Masking.of(settings, settings).settings):
        assert [
            path for path in ("mine/a", "ours/a", ".env.example") if is_forbidden(path, used)
        ] == forbidden


@pytest.mark.parametrize(
    ("key", "strict", "loose"),
    [
        ("evidence_mode", "ref_only", "full"),
        ("mask_personal_data", True, False),
        ("untrusted_local_input", True, False),
        ("resume_minutes", 5, 500),
    ],
)
def test_a_repository_tightens_and_never_loosens(project, claimant_home, key, strict, loose):
    lines = [f"{key} = {json.dumps(value)}" for value in (strict, loose)]
    assert getattr(settings_of(project, claimant_home, *lines), key) == strict
    assert "is stricter" in project.workspace.settings_notes[0]
    assert getattr(settings_of(project, claimant_home, *reversed(lines)), key) == strict
    assert project.workspace.settings_notes == ()


def test_untrusted_code_cannot_switch_off_the_users_tools(project, claimant_home, cli):
    settings_of(project, claimant_home, 'tools = ["ruff"]', "tools = []")
    project.write({"app.py": "def run(text):\n    exec(text)\n"})
    assert "ruff:S102" not in cli("check", "--format", "json").out
    assert "ruff:S102" in cli("check", "--no-repo-suppressions", "--format", "json").out
