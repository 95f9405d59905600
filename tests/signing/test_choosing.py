"""`key list` and `key choose`."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from tests.signing.keys import Key, needs_ssh

pytestmark = needs_ssh
PASSPHRASE = "open sesame"


@pytest.fixture
def settings(claimant_home):
    return claimant_home / "claimant.toml"


@pytest.fixture
def editor(project):
    return project.client.through(FrontEnd.LSP)


def signing_key(pinned):
    return pinned.run("flow.assemble").signing_key


def locked_in_agent(folder, agent):
    key = Key.made(folder, "locked").add_to(agent)
    subprocess.run(
        ["ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", PASSPHRASE, "-f", key.private], check=True
    )
    return key


def test_the_list_has_each_key_that_the_user_can_sign_with_once(project, ssh_home, ssh_agent, tmp_path):
    both = Key.made(ssh_home, "both").add_to(ssh_agent)
    lone = Key.made(ssh_home, "lone", kind="ecdsa", passphrase=PASSPHRASE)
    held = Key.made(tmp_path, "held").add_to(ssh_agent)
    expected = [
        ("~/.ssh/both", both.fingerprint, True),
        ("~/.ssh/lone", lone.fingerprint, False),
        ("held", held.fingerprint, True),
    ]
    lone.public_file.unlink()
    colleague = Key.made(tmp_path, "colleague")
    for name in ("colleague.pub", "authorized_keys"):
        shutil.copy(colleague.public_file, ssh_home / name)
    (ssh_home / "sockets").mkdir()
    listing = project.run("key.list")
    assert [(key.label, key.fingerprint, key.in_agent) for key in listing.keys] == expected
    assert not any(key.chosen for key in listing.keys)
    private_lines = both.private.read_text().splitlines()
    assert not any(line in listing.model_dump_json() for line in private_lines)


def test_an_empty_list_says_what_to_do(project, editor, request):
    assert "no SSH agent answers. Make one with `ssh-keygen`" in project.run("key.list").message
    request.getfixturevalue("ssh_agent")
    assert "your SSH agent holds none" in project.run("key.list").message
    with pytest.raises(ClaimantError, match="ssh-keygen") as refusal:
        editor.run("key.choose", {})
    assert refusal.value.code is ErrorCode.NOT_FOUND


def test_each_offered_choice_signs_as_it_says(pinned, editor, ssh_home, ssh_agent, tmp_path):
    keys = [Key.made(ssh_home), locked_in_agent(ssh_home, ssh_agent), Key.made(tmp_path, "held")]
    keys[2].add_to(ssh_agent).private.unlink()
    with pytest.raises(InputNeeded) as asked:
        editor.run("key.choose", {})
    for value, expected in zip(
        asked.value.choices.values(), [*(key.fingerprint for key in keys), None], strict=True
    ):
        assert editor.run("key.choose", {"key": value}).fingerprint == expected
        assert signing_key(pinned) == expected
        chosen = [key.fingerprint for key in pinned.run("key.list").keys if key.chosen]
        assert chosen == ([expected] if expected else [])


@pytest.mark.parametrize("has_agent", [False, True])
def test_a_locked_key_that_the_agent_lacks_is_not_chosen(editor, ssh_home, settings, request, has_agent):
    if has_agent:
        request.getfixturevalue("ssh_agent")
    key = Key.made(ssh_home, passphrase=PASSPHRASE)
    with pytest.raises(ClaimantError) as refusal:
        editor.run("key.choose", {"key": "~/.ssh/ada"})
    said = refusal.value.for_editor
    assert "it has a passphrase" in said and f"`ssh-add {key.private}`" in said
    assert ("start an agent" in said) is not has_agent
    assert not settings.exists()


def test_a_key_that_left_the_agent_stops_the_assembly(pinned, editor, ssh_agent, tmp_path):
    key = Key.made(tmp_path).add_to(ssh_agent)
    editor.run("key.choose", {"key": key.fingerprint})
    subprocess.run(["ssh-add", "-q", "-D"], check=True)
    with pytest.raises(ClaimantError) as refusal:
        editor.run("flow.assemble", {})
    assert refusal.value.for_editor.endswith("Load it with `ssh-add` in a terminal. Nothing was written.")
    assert not (pinned.root / "build/bundle.json").exists()


def test_what_cannot_sign_is_refused_and_not_repeated(project, ssh_home, settings, tmp_path):
    key, revoked = Key.made(tmp_path), Key.made(ssh_home, "revoked")
    shutil.copy(key.public_file, tmp_path / "half.pub")
    settings.write_text(before := 'revoked_keys = "~/.ssh/revoked.pub"\n')
    for arguments, cause in (
        ({"key": "nowhere"}, "There is no key"),
        ({"key": str(tmp_path / "half.pub")}, "only its public half"),
        ({"key": key.public}, "only its public half"),
        ({"key": key.fingerprint}, f"None of your keys .* {re.escape(key.fingerprint)}"),
        ({"key": key.private.read_text()}, "not its text"),
        ({"key": "git"}, "Git has no SSH signing key"),
        ({"key": revoked.fingerprint}, "is revoked"),
        ({"key": str(key.private), "none": True}, "contradict"),
    ):
        with pytest.raises(ClaimantError, match=cause) as refusal:
            project.run("key.choose", **arguments)
        assert key.private.read_text().splitlines()[2] not in str(refusal.value)
    assert settings.read_text() == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("former", ["", 'signing_key = "old"  # On the laptop\n'])
def test_the_rest_of_the_settings_file_stays(project, ssh_home, settings, former, newline):
    rest = '# Mine\ntools = [ "ruff" ]  # Fast\n\n# Noise\n[[overrides]]\npaths = ["tests/"]\n'
    settings.write_bytes((former + rest).replace("\n", newline).encode())
    Key.made(ssh_home)
    project.run("key.choose", key="~/.ssh/ada")
    line = 'signing_key = "~/.ssh/ada"' + "  # On the laptop" * bool(former)
    assert settings.read_bytes().decode() == f"{line}\n{rest}".replace("\n", newline)


@pytest.mark.skipif(os.name == "nt", reason="needs links, and quotes in names")
def test_a_linked_settings_file_stays_linked_and_a_path_stays_text(project, settings, tmp_path):
    (kept := tmp_path / "dotfile.toml").write_text("# Mine")
    settings.symlink_to(kept)
    key = Key.made(tmp_path, 'a" \\ b')
    project.run("key.choose", key=str(key.private))
    assert settings.is_symlink()
    assert tomllib.loads(kept.read_text()) == {"signing_key": str(key.private)}


def test_a_broken_settings_file_is_left_alone(project, settings):
    settings.write_text("tools = [")
    with pytest.raises(ClaimantError, match="not valid TOML"):
        project.run("key.choose", none=True)
    assert settings.read_text() == "tools = ["


def test_gits_key_can_be_turned_off_and_chosen_again(pinned, cli, settings, tmp_path):
    key = Key.made(tmp_path)
    pinned.commit()
    pinned.git("config", "--global", "gpg.format", "ssh")
    pinned.git("config", "--global", "user.signingkey", str(key.private))
    assert [(one.value, one.chosen) for one in pinned.run("key.list").keys] == [("git", True)]
    assert cli("key", "choose", "--none").status == 0
    assert signing_key(pinned) is None
    assert key.fingerprint in cli("key", "choose", "git").out
    assert (signing_key(pinned), settings.read_text()) == (key.fingerprint, "")
    assert f"chosen  git's signing key  {key.fingerprint}" in cli("key", "list").out


@pytest.mark.parametrize("caller", [FrontEnd.MCP, FrontEnd.HTTP])
@pytest.mark.parametrize("operation", ["key.list", "key.choose", "key.trust", "key.distrust"])
def test_agents_have_none_of_these_commands(project, caller, operation):
    with pytest.raises(ClaimantError) as refusal:
        project.client.through(caller).run(operation, {})
    assert refusal.value.code is ErrorCode.FORBIDDEN
