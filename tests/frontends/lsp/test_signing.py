"""Choosing a key and trusting a signer in a running server, with two folders open."""

import os

import pytest
import pytest_asyncio
from lsprotocol.types import DiagnosticSeverity as Level
from pygls.exceptions import JsonRpcException

from tests.conftest import Project
from tests.frontends.lsp.editor import Editor, lines
from tests.signing.keys import Key, running_agent

pytestmark = pytest.mark.asyncio(loop_scope="session")

CAPABILITIES = {"textDocument": {"publishDiagnostics": {}}}


def with_a_pin(project):
    project.write({"notes.txt": "One\n"}).run("evidence.add", source="notes.txt::1,1", why="The gist")
    return project


@pytest.fixture
def agent(ssh_home):
    with running_agent() as socket:
        yield socket


@pytest_asyncio.fixture(loop_scope="session")
async def editor(project, agent):
    """A server of its own, since the shared ones have the real user's home."""
    started = Editor()
    await started.start(CAPABILITIES, {"prompts": True}, os.environ | {"SSH_AUTH_SOCK": agent})
    await started.enter(with_a_pin(project).root)
    yield started
    await started.stop()


async def test_a_key_in_the_agent_is_chosen_once_for_every_folder(editor, project, agent, tmp_path):
    key = Key.made(tmp_path).add_to(agent)
    key.private.unlink()
    (other := tmp_path.resolve() / "other").mkdir()
    await editor.enter(with_a_pin(Project(other)).root)
    unsigned = await editor.command("flow.assemble", root=str(other))
    assert unsigned["notes"][-1].endswith("To sign, choose a signing key.")

    editor.choose = lambda labels: next(label for label in labels if key.fingerprint in label)
    await editor.command("key.choose", root=str(project.root))
    assert (await editor.command("flow.assemble", root=str(other)))["signing_key"] == key.fingerprint
    assert (await editor.command("verify", root=str(other)))["signature"] == "own"


async def test_the_signer_of_an_open_bundle_is_trusted_from_its_diagnostic(editor, project, tmp_path):
    key, name = Key.made(tmp_path), "received/bundle.json"
    project.run("flow.assemble", key=str(key.private), out="received")
    editor.open(name)
    await editor.until(lambda: editor.diagnostics(name))
    [warning] = editor.diagnostics(name)
    assert (warning.severity, key.fingerprint in warning.message) == (Level.Warning, True)

    with pytest.raises(JsonRpcException, match="Who signs with") as asked:
        await editor.command("key.trust", uri=editor.uri(name))
    assert key.fingerprint in asked.value.message
    action = (await editor.actions(name, lines(1)))[f"Trust this signer ({key.fingerprint})"]
    await editor.run(action, "Ada")
    await editor.until(lambda: editor.diagnostics(name)[0].severity == Level.Information)
    assert "Signed by Ada" in editor.diagnostics(name)[0].message
