"""Whose signature a bundle has, and `key trust` and `key distrust`."""

import json
import re
import shutil
import subprocess

import pytest

from lsp_server.bundles.opened import verdict_on_opened
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from tests.signing.keys import Key, needs_ssh

pytestmark = needs_ssh


@pytest.fixture
def bob(tmp_path):
    return Key.made(tmp_path, "bob")


@pytest.fixture
def bundle(pinned, bob):
    """Signed by Bob, who is not the user."""
    return pinned.root / pinned.run("flow.assemble", key=str(bob.private)).bundle_path


@pytest.fixture
def signers(claimant_home):
    return claimant_home / "trusted_signers"


def configure(home, **files):
    (home / "claimant.toml").write_text(
        "".join(f"{key} = {json.dumps(str(file))}\n" for key, file in files.items())
    )


def standing(project, **arguments):
    result = project.run("verify", **arguments)
    return result.signature, result.level, result.checks[0].status, result.exit_status()


OWN, TRUSTED = ("own", "ok", "passed", 0), ("trusted", "ok", "passed", 0)
UNKNOWN, UNSIGNED = ("unknown", "warning", "warning", 0), ("unsigned", "ok", "skipped", 0)
FAILED = ("failed", "error", "failed", 1)


def test_a_signer_is_unknown_until_trusted_and_again_once_distrusted(project, bundle, bob, cli):
    def opened():
        [remark] = verdict_on_opened(project.workspace, bundle, bundle.read_text("utf-8"))
        return remark.level, remark.unknown_key

    done, result = cli("verify"), project.run("verify")
    assert "no signer was checked" in done.out and "claimant key trust build/bundle.json" in done.err
    assert (standing(project), opened()) == (UNKNOWN, ("warning", bob.fingerprint))
    assert bob.public.startswith(f"{result.public_key} ")
    assert "skipped" not in done.out + result.page
    assert "--" not in result.summary + result.page

    with pytest.raises(InputNeeded) as asked:
        project.run("key.trust")
    assert bob.fingerprint in asked.value.message
    assert cli("key", "trust", bundle, "--name", "Bob O'Neil").status == 0
    assert (standing(project), opened()) == (TRUSTED, ("information", None))
    assert project.run("verify").signer == "Bob O'Neil"
    assert f"Bob O'Neil      {bob.fingerprint}" in cli("key", "list").out

    assert cli("key", "distrust", "Bob O'Neil").status == 0
    assert standing(project) == UNKNOWN


def test_trusting_one_signer_makes_no_other_bundle_fail(project, bundle, ssh_home, tmp_path):
    project.run("key.trust", name="Bob")
    for arguments, expected in (
        ({}, UNSIGNED),
        ({"key": str(Key.made(ssh_home).private)}, OWN),
        ({"key": str(Key.made(tmp_path, "eve").private)}, UNKNOWN),
    ):
        project.run("flow.assemble", **arguments)
        assert standing(project) == expected


@pytest.mark.parametrize("place", ["folder", "agent", "setting", "git"])
def test_any_key_of_the_users_is_their_own(project, bundle, bob, ssh_home, claimant_home, request, place):
    if place == "folder":
        shutil.copy(bob.private, ssh_home)
    elif place == "agent":
        bob.add_to(request.getfixturevalue("ssh_agent"))
    elif place == "setting":
        configure(claimant_home, signing_key=bob.private)
    else:
        project.git("config", "--global", "gpg.format", "ssh")
        project.git("config", "--global", "user.signingkey", f"key::{bob.public}")
    assert standing(project) == OWN
    assert "your own key" in project.run("verify").summary


def test_neither_a_repository_nor_a_stray_public_key_makes_a_signer_known(project, bundle, bob, ssh_home):
    shutil.copy(bob.public_file, ssh_home)
    names = {"signing_key": bob.private, "allowed_signers": bob.allowed()}
    configure(project.root, **names)
    project.write({"trusted_signers": bob.allowed().read_bytes()}).commit()
    project.git("config", "gpg.format", "ssh")
    project.git("config", "user.signingkey", bob.public)
    project.run("trust")
    assert standing(project) == UNKNOWN


@pytest.mark.parametrize("is_setting", [False, True])
def test_allowed_signers_decide_alone(project, bundle, ssh_home, claimant_home, tmp_path, is_setting):
    own, allowed = Key.made(ssh_home), Key.made(tmp_path, "carol")
    arguments = {} if is_setting else {"allowed_signers": str(allowed.allowed())}
    if is_setting:
        configure(claimant_home, allowed_signers=allowed.allowed())
    assert bool(project.run("key.trust", name="Bob").warnings) is is_setting
    assert standing(project, **arguments) == FAILED
    for key, expected in ((None, FAILED), (own, FAILED), (allowed, TRUSTED)):
        project.run("flow.assemble", key=key and str(key.private))
        assert standing(project, **arguments) == expected


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_revoked_key_is_refused_whoever_it_belongs_to(
    project, bundle, bob, ssh_home, claimant_home, tmp_path, is_binary
):
    revoked = tmp_path / "krl" if is_binary else bob.public_file
    if is_binary:
        subprocess.run(["ssh-keygen", "-q", "-k", "-f", revoked, bob.public_file], check=True)
    assert standing(project, revoked_keys=str(revoked)) == FAILED
    project.run("key.trust", name="Bob")
    configure(claimant_home, revoked_keys=revoked)
    assert standing(project) == FAILED
    shutil.copy(bob.private, ssh_home)
    assert standing(project) == FAILED
    for arguments in ({}, {"public_key": bob.public}):
        with pytest.raises(ClaimantError, match="is revoked"):
            project.run("key.trust", name="Bob", **arguments)
    assert project.run("key.trust", name="Eve", public_key=Key.made(tmp_path, "eve").public).signers


def test_a_signer_is_trusted_only_from_a_signature_that_fits(project, bundle, bob, signers):
    def refused(cause, **arguments):
        with pytest.raises(ClaimantError, match=cause):
            project.run("key.trust", name="Bob", **arguments)

    data, signature = bundle.read_bytes(), bundle.with_name("bundle.json.sig")
    refused(f"{re.escape(bob.fingerprint)}, not the one that was expected", fingerprint="SHA256:another")
    refused("not for these bytes", shown_text=data.decode().replace("One", "Won"))
    signature.write_bytes(bob.signature(data + b" "))
    refused("not for these bytes")
    signature.write_bytes(bob.signature(data, "git"))
    refused("another namespace")
    signature.write_bytes(b"")
    refused("damaged")
    signature.unlink()
    refused("is not signed")
    assert not signers.exists()


@pytest.mark.parametrize(
    "name",
    [
        "",
        " ",
        "*",
        "a,b",
        "!a",
        "a?",
        "#a",
        'a" cert-authority "',
        "a\n* ssh-ed25519",
        "a\tb",
        "a\u202e",
        "a" * 101,
    ],
)
def test_a_name_cannot_mean_anything_to_the_signers_file(project, bob, signers, name):
    with pytest.raises(ClaimantError, match="cannot be a signer's name"):
        project.run("key.trust", name=name, public_key=bob.public)
    assert not signers.exists()


@pytest.mark.parametrize("name", ["bob@example.com", "Zoë 李 (audit)", "a ssh-rsa AAAA cert-authority"])
def test_the_stock_tool_reads_the_name_as_it_was_given(project, bundle, bob, signers, name):
    project.run("key.trust", name=name, public_key=str(bob.public_file))
    command = ["ssh-keygen", "-Y", "verify", "-f", signers, "-I", name, "-n", "claimant-bundle"]
    subprocess.run([*command, "-s", f"{bundle}.sig"], input=bundle.read_bytes(), check=True)
    assert project.run("verify").signer == name
    assert [(one.name, one.fingerprint) for one in project.run("key.list").signers] == [
        (name, bob.fingerprint)
    ]


def test_what_is_not_one_public_key_is_refused_and_not_repeated(project, bob, signers):
    private = bob.private.read_text()
    for given, cause in (
        (private, "private key"),
        (str(bob.private), "private key"),
        (f"{bob.public}\n{bob.public}", "not one public key"),
        (f"cert-authority {bob.public}", "not one public key"),
        ("nowhere.pub", "not one public key"),
        (bob.public[:40], "damaged"),
    ):
        with pytest.raises(ClaimantError, match=cause) as refusal:
            project.run("key.trust", name="Bob", public_key=given)
        assert private.splitlines()[2] not in str(refusal.value)
    assert not signers.exists()


def test_changes_can_be_undone_and_keep_the_other_lines(project, bob, signers, tmp_path):
    def undone(result):
        project.run(result.undo.operation, **result.undo.arguments)
        return signers.read_text()

    by_hand = f'# Team\ncarol valid-before="29990101" {Key.made(tmp_path, "carol").public}\n'
    signers.write_text(by_hand)
    assert undone(project.run("key.trust", name="Bob", public_key=bob.public)) == by_hand
    project.run("key.trust", name="Bob", public_key=bob.public)
    with_bob = signers.read_text()
    assert undone(project.run("key.trust", name="Robert", public_key=bob.public)) == with_bob
    assert undone(project.run("key.distrust", name=bob.fingerprint)) == with_bob

    project.run("key.trust", name="Bob", public_key=Key.made(tmp_path, "second").public)
    with pytest.raises(InputNeeded) as asked:
        project.run("key.distrust")
    assert list(asked.value.choices) == ["carol", "Bob"]
    with pytest.raises(ClaimantError, match="You trust carol, Bob"):
        project.run("key.distrust", name="Eve")
    assert "2 keys" in project.run("key.distrust", name="Bob").message
    assert signers.read_text() == by_hand
    assert project.run("key.distrust", name="carol").undo is None, "it would come back without its expiry"


def test_a_revoked_key_signs_nothing(pinned, bob, claimant_home):
    configure(claimant_home, signing_key=bob.private, revoked_keys=bob.public_file)
    pinned.workspace.reload_settings()
    with pytest.raises(ClaimantError, match="is revoked"):
        pinned.run("report", scope="workspace")
    assert not list(pinned.root.glob("build/**/bundle.json"))


def test_an_expired_trust_is_named_and_not_replaced_silently(project, bundle, bob, signers):
    signers.write_text(f'bob valid-before="20200101" {bob.public}\n')
    assert standing(project) == UNKNOWN and "has expired" in project.run("verify").checks[0].detail
    assert 'valid-before="20200101"' in project.run("key.trust", name="bob").warnings[0]
