import os
import shutil
import subprocess
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.keys import SigningKey, choose_key
from lsp_server.signing.ssh import BUNDLE_NAMESPACE, check_signature, sign
from tests.signing.keys import Key, needs_ssh

pytestmark = needs_ssh
DATA = b'{"a":1}'


def signed_with(key):
    return sign(DATA, SigningKey("", file=key), BUNDLE_NAMESPACE)


@pytest.fixture
def key(tmp_path):
    return Key.made(tmp_path)


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_signature_is_trusted_only_through_allowed_signers(tmp_path, kind):
    key = Key.made(tmp_path, kind=kind)
    made = signed_with(key.private)
    trusted = check_signature(DATA, made.armored, BUNDLE_NAMESPACE, key.allowed())
    assert (trusted.status, trusted.signer) == ("trusted", key.principal)
    assert trusted.fingerprint == made.fingerprint
    unknown = check_signature(DATA, made.armored, BUNDLE_NAMESPACE, None)
    assert (unknown.status, unknown.signer) == ("unknown", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_still_verify(key, encoding):
    allowed = key.allowed()
    allowed.write_bytes(f"# Our team\r\n{key.principal} {key.public}\r\n".encode(encoding))
    signature = key.signature(DATA).replace(b"\n", b"\r\n")
    assert check_signature(DATA, signature, BUNDLE_NAMESPACE, allowed).status == "trusted"


def test_the_principal_that_may_sign_bundles_is_found_behind_one_that_may_not(key):
    allowed = key.allowed()
    allowed.write_text(f'git@example.com namespaces="git" {key.public}\n{key.principal} {key.public}\n')
    assert check_signature(DATA, key.signature(DATA), BUNDLE_NAMESPACE, allowed).signer == key.principal


def test_a_certificate_is_trusted_through_its_authority(tmp_path, key):
    authority = Key.made(tmp_path, "authority")
    certify = ["ssh-keygen", "-q", "-s", authority.private, "-I", "id", "-n", "ada@team", key.public_file]
    subprocess.run(certify, check=True)
    (tmp_path / "allowed").write_text(f"*@team cert-authority {authority.public}\n")
    made = signed_with(tmp_path / "ada-cert.pub")
    assert check_signature(DATA, made.armored, BUNDLE_NAMESPACE, tmp_path / "allowed").signer == "ada@team"


def test_a_binary_revocation_list_is_honoured(tmp_path, key):
    subprocess.run(["ssh-keygen", "-q", "-k", "-f", tmp_path / "krl", key.public_file], check=True)
    checked = check_signature(DATA, key.signature(DATA), BUNDLE_NAMESPACE, key.allowed(), tmp_path / "krl")
    assert (checked.status, checked.detail.endswith("is revoked.")) == ("failed", True)


def test_a_revocation_list_that_cannot_be_read_trusts_nobody(tmp_path, key):
    (tmp_path / "revoked").write_text("not a key\n")
    checked = check_signature(
        DATA, key.signature(DATA), BUNDLE_NAMESPACE, key.allowed(), tmp_path / "revoked"
    )
    assert checked.status == "failed"
    assert "revoked keys" in checked.detail


def test_keys_that_cannot_sign_are_errors(tmp_path):
    locked = Key.made(tmp_path, "locked", passphrase="open sesame")
    (tmp_path / "notes").write_text("not a key")
    for file, advice in (
        (locked.private, "ssh-add"),
        (tmp_path / "notes", "usable"),
        (tmp_path / "no", "no key"),
    ):
        with pytest.raises(ClaimantError, match=advice):
            signed_with(file)


def test_a_key_that_only_an_agent_holds_signs(project, key, ssh_agent):
    key.add_to(ssh_agent).private.unlink()
    for name in (str(key.public_file), f"key::{key.public}", key.public):
        made = sign(DATA, choose_key(project.workspace, name), BUNDLE_NAMESPACE)
        assert check_signature(DATA, made.armored, BUNDLE_NAMESPACE, key.allowed()).signer


def test_the_option_comes_before_the_setting_and_the_setting_before_git(project, claimant_home):
    project.commit()
    project.git("config", "user.signingkey", "gits")
    assert choose_key(project.workspace, None) is None, "a GPG key is no SSH key"
    project.git("config", "gpg.format", "ssh")
    project.write({"claimant.toml": 'signing_key = "repositorys"'})
    assert choose_key(project.workspace, None).file.name == "gits"
    (claimant_home / "claimant.toml").write_text('signing_key = "~/users"')
    project.workspace.reload_settings()
    assert choose_key(project.workspace, None).file == Path.home() / "users"
    assert choose_key(project.workspace, "options").file.name == "options"


@pytest.fixture
def signer(project, key, tmp_path):
    """A program that alone has the private key, and git set up with the public one."""
    program = tmp_path / "signer"
    program.write_text(
        f'#!/bin/sh\ntouch "$0.ran"\nexec ssh-keygen -Y sign -n "$4" -f "{key.private}" "$7"\n'
    )
    program.chmod(0o755)
    project.commit()
    project.git("config", "--global", "gpg.format", "ssh")
    project.git("config", "--global", "user.signingkey", key.public)
    return program


def gits_signer(project, key):
    made = sign(DATA, choose_key(project.workspace, None), BUNDLE_NAMESPACE)
    return check_signature(DATA, made.armored, BUNDLE_NAMESPACE, key.allowed()).signer


needs_sh = pytest.mark.skipif(os.name == "nt", reason="the signer is a shell script")


@needs_sh
def test_the_users_signing_program_and_key_command_are_used(project, key, signer):
    project.git("config", "--global", "gpg.ssh.program", str(signer))
    assert gits_signer(project, key) == key.principal

    project.git("config", "--global", "--unset", "user.signingkey")
    project.git("config", "--global", "gpg.ssh.defaultKeyCommand", f"cat '{key.public_file}'")
    assert gits_signer(project, key) == key.principal


@needs_sh
@pytest.mark.parametrize("is_included", [False, True])
def test_the_repositorys_signing_program_runs_only_once_trusted(project, key, signer, is_included):
    project.git("config", "include.path", "../shared.gitconfig")
    project.git("config", *["--file", "shared.gitconfig"] * is_included, "gpg.ssh.program", str(signer))
    with pytest.raises(ClaimantError, match="claimant trust"):
        gits_signer(project, key)
    assert not signer.with_suffix(".ran").exists()

    assert [setting.key for setting in project.run("trust").settings] == ["gpg.ssh.program"]
    assert gits_signer(project, key) == key.principal


@needs_sh
def test_the_repositorys_key_command_is_not_run(project, signer):
    project.git("config", "--global", "--unset", "user.signingkey")
    project.git("config", "gpg.ssh.defaultKeyCommand", str(signer))
    assert choose_key(project.workspace, None) is None


@needs_sh
@pytest.mark.parametrize(("program", "cause"), [("true", "no signature"), ("./signer", "no program")])
def test_a_signing_program_that_does_not_sign_is_an_error(project, key, signer, program, cause):
    shutil.copy(signer, project.root)
    project.git("config", "--global", "gpg.ssh.program", program)
    with pytest.raises(ClaimantError, match=f"{cause}.*gpg.ssh.program"):
        gits_signer(project, key)
