"""The editor hears of whatever the analysis could not take into account."""

import pytest

from tests.frontends.lsp.editor import INJECTION

pytestmark = pytest.mark.asyncio(loop_scope="session")


def in_conflict(text):
    return f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n"


async def listing(editor, subject):
    return (await editor.request(f"claimant/{subject}", {"wait": True}))["workspaces"][0]


def announced(editor):
    return [params["not_analysed"] for event, params in editor.heard if event == "claimsChanged"][-1:]


async def test_a_file_that_stops_or_starts_parsing_is_news_though_no_claim_changes(plugin, project):
    await plugin.enter(project.write({"fine.py": "x = 1\n"}).root)
    plugin.heard.clear()
    project.write({"app/broken.py": "x = 1\ndef (:\n"})
    await plugin.until(lambda: announced(plugin) == [["app/broken.py"]])
    claims = await listing(plugin, "claims")
    assert "1 file did not parse (app/broken.py)" in claims["summary"]
    assert [(gap["uri"], gap["line"]) for gap in claims["gaps"]] == [(plugin.uri("app/broken.py"), 2)]

    plugin.open("app/broken.py", "x = 1\n")
    await plugin.until(lambda: announced(plugin) == [[]])


async def test_a_verdict_with_conflict_markers_is_shown(plugin, project):
    await plugin.enter(project.write(INJECTION).root)
    (claim,) = await plugin.settle()
    name = (await plugin.command("feedback.accept", id=claim["id"]))["file_path"]
    project.write({name: in_conflict((project.root / name).read_text())})
    await plugin.until(lambda: any(name in message for message in plugin.messages))
    (problem,) = (await listing(plugin, "claims"))["problems"]
    assert name in problem


async def test_evidence_that_cannot_be_read_is_shown(plugin, project):
    name = "ctx/evidence/100_cut_short.evidence.md"
    await plugin.enter(project.write({name: "Not evidence\n"}).root)
    assert [message for message in plugin.messages if name in message]
    assert [one["uri"] for one in (await listing(plugin, "evidence"))["problems"]] == [plugin.uri(name)]
