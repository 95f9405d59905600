"""A retrieve spec, run through the real server."""

import pytest

from tests.retrieval.store import FILES, spec

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_it_sees_unsaved_text(puller, project):
    await puller.enter(project.write(FILES).root)
    puller.open("store/views.py", "import store\n\ndef refund():\n    store.charge(-1)\n")
    envelope = await puller.command("execute", spec=spec("charge"))
    messages = [claim["message"] for claim in envelope["claims"]]
    assert "store.billing.charge is called by store.views.refund." in messages
