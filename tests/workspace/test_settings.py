import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.workspace import Workspace

TEXT = '# Café\r\nexclude = ["vieux-é/"]\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "head"), [("claimant.toml", ""), ("pyproject.toml", "[tool.claimant]\r\n")])
def test_settings_as_editors_and_powershell_save_them(project, name, head, encoding):
    project.write({name: (head + TEXT).encode(encoding)})
    assert project.workspace.settings.exclude == ["vieux-é/"]


def test_the_workspace_wins_over_the_user_key_by_key(project, claimant_home):
    (claimant_home / "claimant.toml").write_text('exclude = ["mine"]\nsource_roots = ["src"]')
    project.write(
        {"claimant.toml": 'exclude = ["ours"]', "pyproject.toml": '[tool.claimant]\nexclude = ["x"]'}
    )
    loaded = project.workspace.loaded_settings
    assert (loaded.values.exclude, loaded.values.source_roots) == (["ours"], ["src"])
    assert loaded.users_own.exclude == ["mine"]


def test_a_repository_cannot_choose_a_program_or_move_the_store(project):
    project.write({"claimant.toml": 'test_command = ["./x"]\nstore = "/elsewhere"'})
    assert (project.workspace.settings.test_command, project.workspace.store) == ([], project.root)
    first, second = project.workspace.settings_notes
    assert "claimant trust" in first
    assert "`store`" in second


def test_the_users_store_has_a_folder_for_each_workspace(project, claimant_home, tmp_path):
    (claimant_home / "claimant.toml").write_text(f"store = '{tmp_path / 'kept'}'")
    stores = {Workspace(folder).store for folder in (project.root, tmp_path)}
    assert [store.parent.name for store in stores] == ["kept", "kept"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("exclude = [", "not valid TOML"),
        ("exlude = []", "Did you mean `exclude`"),
        ('exclude = "old/"', "wrong value for `exclude`"),
        ('editor_mode = "fast"', "'quick'"),
        (TEXT.encode("cp1252"), "Save it as UTF-8"),
        ("exclude = " + "[" * 5000, "nested too deeply"),
        ("a." * 100_000 + "a = 1", "nested too deeply"),
        ("tool_timeout = " + "9" * 5000, "not valid TOML"),
        ("forbidden_paths = ['[z-a]']", "is not a .gitignore pattern"),
        ("[[overrides]]\npaths = ['*a*a*a*a*a*a*b']", "wildcards"),
        ("#" * 2**21, "limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_settings_name_the_file_and_the_cause(project, content, words):
    project.write({"claimant.toml": content})
    with pytest.raises(ClaimantError, match=rf"claimant\.toml.*{words}"):
        project.workspace.settings  # noqa: B018


def test_a_broken_pyproject_matters_only_if_it_speaks_to_us(project):
    assert project.write({"pyproject.toml": "[project"}).workspace.settings.exclude == []
    for content in ("[tool.claimant", "tool.claimant = 1"):
        with pytest.raises(ClaimantError, match=r"pyproject\.toml"):
            project.write({"pyproject.toml": content}).workspace.settings  # noqa: B018
