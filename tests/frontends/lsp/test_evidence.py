"""Pinning, pins in the editor, evidence files and bundles."""

import asyncio
import json
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from lsp_server.contracts.callers import FrontEnd
from lsp_server.frontends.lsp.uris import real_path
from lsp_server.operations.table import offered_by
from tests.frontends.lsp.editor import INJECTION, lines

pytestmark = pytest.mark.asyncio(loop_scope="session")

SCRIPT = """\
#!/bin/sh
deploy() {
    build_release --target production
    upload_artifacts "$BUCKET" --retries 3
    notify_channel releases
}
cleanup_old_releases --keep 5
"""
PIN = "Add selection as evidence"


def items(project):
    return project.run("evidence.list").model_dump(mode="json")["evidence"]


async def pinned(editor, project):
    await editor.enter(project.write({"run.sh": SCRIPT}).root)
    editor.open("run.sh")
    await editor.command("evidence.add", source="run.sh::2,6", why="How we *deploy*", tags=["release"])
    await editor.settle()
    return items(project)[0]


async def test_every_operation_offered_is_a_command(plugin):
    commands = set(plugin.capabilities.execute_command_provider.commands)
    assert commands - {"claimant.runAction"} == {
        f"claimant.{operation.name}" for operation in offered_by(FrontEnd.LSP)
    }
    assert {"claimant.evidence.add", "claimant.flow.assemble", "claimant.verify"} <= commands


async def test_a_selection_in_any_language_is_pinned_through_the_prompt(plugin, project):
    await plugin.enter(project.write({"run.sh": SCRIPT}).root)
    plugin.open("run.sh")
    action = (await plugin.actions("run.sh", lines(2, 6)))[PIN]
    assert action.command.command == "claimant.prompt"
    await plugin.run(action, "How we deploy")

    (item,) = items(project)
    assert (item["justification"], item["state"], item["span"]) == ("How we deploy", "active", "lines=2:6")
    assert "E100" in plugin.messages[0]
    await plugin.settle()
    assert "evidenceChanged" in dict(plugin.heard)


@pytest.mark.parametrize("name", ["notes #1.sh", "été 2,3.sh"])
async def test_a_selection_is_pinned_whatever_its_file_is_called(plugin, project, name):
    await plugin.enter(project.write({name: SCRIPT}).root)
    await plugin.command("evidence.add", uri=plugin.uri(name), range=lines(2, 6), why="Deploys")
    await plugin.command("evidence.update", uri=plugin.uri(name), id="100", relevance="high")
    anchor = items(project)[0]["anchor"]
    assert (anchor["file_path"], anchor["start_line"], anchor["end_line"]) == (name, 2, 6)


async def test_an_empty_justification_is_refused_and_a_missing_one_asked_for(plugin, project):
    await plugin.enter(project.write({"run.sh": SCRIPT}).root)
    plugin.open("run.sh")
    with pytest.raises(JsonRpcException, match=r"(?i)justification|why") as refusal:
        await plugin.run((await plugin.actions("run.sh", lines(2)))[PIN], "  ")
    assert refusal.value.code == types.LSPErrorCodes.RequestFailed
    with pytest.raises(JsonRpcException) as question:
        await plugin.command("evidence.add", source="run.sh")
    prompt = question.value.data["prompt"]
    assert (prompt["arguments"], prompt["fields"][0]["name"]) == ({"source": "run.sh"}, "why")
    assert items(project) == []


async def test_any_other_editor_gets_a_draft_that_a_save_activates(stranger, project):
    await stranger.enter(project.write({"run.sh": SCRIPT}).root)
    stranger.open("run.sh")
    await stranger.run((await stranger.actions("run.sh", lines(2, 6)))[PIN])
    await stranger.settle()
    assert items(project)[0]["state"] == "draft"

    (shown,) = stranger.client.shown_documents
    draft, cursor = real_path(shown.uri), shown.selection.start
    stranger.open(draft)
    text = draft.read_text().split("\n")
    text[cursor.line] = (
        text[cursor.line][: cursor.character] + "How we deploy" + text[cursor.line][cursor.character :]
    )
    stranger.save(draft, "\n".join(text))
    await stranger.settle()
    assert (items(project)[0]["state"], items(project)[0]["justification"]) == ("active", "How we deploy")
    assert "Activated" in stranger.messages[-1]
    assert not stranger.heard


async def test_a_claim_is_pinned_as_the_steps_of_its_path(stranger, project):
    await stranger.enter(project.write(INJECTION).root)
    stranger.open("store.py")
    await stranger.run((await stranger.actions("store.py", lines(6)))["Add claim as evidence"])
    pins = items(project)
    assert {pin["anchor"]["file_path"] for pin in pins} == {"views.py", "store.py"}
    assert {pin["state"] for pin in pins} == {"active"}
    assert any(pin["relates_to"] or pin["supports"] or pin["depends_on"] for pin in pins)


async def test_the_light_bulb_does_not_follow_a_bare_cursor(plugin, project):
    await plugin.enter(project.write({"run.sh": SCRIPT}).root)
    plugin.open("run.sh")
    cursor = types.Range(types.Position(2, 1), types.Position(2, 1))
    automatic = await plugin.actions("run.sh", cursor, trigger_kind=types.CodeActionTriggerKind.Automatic)
    assert {action.kind for action in automatic.values()} == {"source.claimant"}
    assert PIN in await plugin.actions("run.sh", cursor)


async def test_a_pin_has_a_lens_and_a_hover_that_follow_unsaved_edits(plugin, project):
    item = await pinned(plugin, project)
    plugin.edit("run.sh", "# One\n# Two\n" + SCRIPT)
    (lens,) = await plugin.lenses("run.sh")
    assert lens.range.start.line == 3 and "E100" in lens.command.title
    assert r"How we \*deploy\*" in await plugin.hover("run.sh", 5)
    assert await plugin.hover("run.sh", 2) is None

    (listed,) = (await plugin.request("claimant/evidence"))["workspaces"][0]["evidence"]
    assert (listed["uri"], listed["range"]["start"]["line"]) == (plugin.uri("run.sh"), 3)
    await plugin.run(lens)
    await plugin.settle()
    assert plugin.client.shown_documents[0].uri == listed["file_uri"] == plugin.uri(item["path"])


async def test_the_listing_has_what_a_side_bar_shows(plugin, project):
    await pinned(plugin, project)
    await plugin.command("flow.create", title="Review")
    await plugin.command(
        "evidence.add", source="run.sh:7", why="Tidies up\r\nafterwards\r\n", supports=["100"]
    )
    await plugin.command("evidence.move", id="110", before="100")

    async def listed(**params):
        return (await plugin.request("claimant/evidence", params))["workspaces"][0]

    listing = await listed()
    first, second = listing["evidence"]
    assert (first["label"], first["place"], first["heading"]) == ("Tidies up", "run.sh:7", "run.sh")
    assert second["relations"] == [
        {"relation": "supports", "label": "supported by", "uid": first["uid"], "evidence_id": "110"}
        | {"other_label": "Tidies up", "outgoing": False}
    ]
    assert [(flow["title"], flow["items"]) for flow in listing["flows"]] == [("Review", 1)]
    assert not any("_" in one["label"] for choices in listing["choices"].values() for one in choices)
    for query, matches in (("afterw", [True, False]), ("RUN.sh", [True, True]), ("deploy(", [False, False])):
        assert [item["matches"] for item in (await listed(query=query))["evidence"]] == matches


async def test_the_reason_is_edited_from_its_present_text(plugin, project):
    await pinned(plugin, project)
    action = (await plugin.actions("run.sh", lines(3)))['Edit the reason for "How we *deploy*" (E100)…']
    (field,) = action.command.arguments[0]["fields"]
    assert (field["multiline"], field["value"]) == (True, "How we *deploy*")


async def test_superseding_asks_before_it_archives(plugin, project):
    await pinned(plugin, project)
    await plugin.command("evidence.add", source="run.sh:7", why="Newer")
    for answer, state in (("Cancel", "active"), ("Archive it", "archived")):
        plugin.choose = lambda _, answer=answer: answer
        await plugin.command("evidence.relate", id="110", other="100", relation="supersedes")
        assert items(project)[0]["state"] == state
    assert "How we *deploy*" in plugin.questions[0].message


async def test_no_message_sends_an_editors_user_to_the_terminal(plugin, project):
    await pinned(plugin, project)
    await plugin.command("evidence.draft", source="run.sh:7")
    said = []
    for command, arguments in (
        ("flow.create", {"title": "Review"}),
        ("flow.create", {"title": "Review"}),
        ("flow.delete", {"name": "review"}),
        ("flow.switch", {"name": "review"}),
        ("evidence.activate", {"id": "110"}),
        ("evidence.deactivate", {"id": "110"}),
        ("evidence.unrelate", {"id": "100", "other": "110"}),
        ("evidence.move", {"id": "100"}),
        ("evidence.delete", {"id": "100"}),
        ("evidence.archive", {"id": "100"}),
        ("flow.assemble", {}),
    ):
        try:
            result = await plugin.execute(f"claimant.{command}", arguments)
            said += [result["message"], *result["warnings"]]
        except JsonRpcException as refusal:
            said.append(refusal.message)
    assert (len(said), [text for text in said if "--" in text or "claimant " in text]) == (12, [])


async def test_a_changed_pin_is_a_diagnostic_until_it_is_accepted(plugin, project):
    await pinned(plugin, project)
    plugin.save("run.sh", SCRIPT.replace("retries 3", "retries 9"))
    await plugin.settle()
    assert plugin.codes("run.sh") == ["pin_changed"]
    fixes = await plugin.actions("run.sh", lines(2), only=["quickfix"])
    await plugin.run(next(fix for title, fix in fixes.items() if title.startswith("Accept")))
    await plugin.settle()
    assert plugin.codes("run.sh") == []


async def test_a_lost_pin_is_put_on_a_selection_elsewhere(plugin, project):
    await pinned(plugin, project)
    plugin.save("run.sh", "#!/bin/sh\nexec make ship\n")
    plugin.open(project.write({"Makefile": "ship:\n\t./ship\n"}).root / "Makefile")
    await plugin.settle()
    assert plugin.codes("run.sh") == ["pin_lost"]
    await plugin.run(
        (await plugin.actions("Makefile", lines(1, 2)))[
            'Move a pin to the selection: "How we *deploy*" (E100, run.sh)'
        ]
    )
    await plugin.settle()
    assert (plugin.codes("run.sh"), items(project)[0]["anchor"]["file_path"]) == ([], "Makefile")


async def test_a_pin_whose_file_is_gone_is_reported_on_its_evidence_file(plugin, project):
    path = (await pinned(plugin, project))["path"]
    plugin.close("run.sh")
    (project.root / "run.sh").unlink()
    await plugin.until(lambda: plugin.codes(path) == ["pin_lost"])
    plugin.open(path)
    await plugin.settle()
    assert plugin.codes(path) == ["evidence_file"]
    await plugin.run((await plugin.actions(path, lines(1, 99)))['Archive "How we *deploy*" (E100, run.sh)'])
    plugin.edit(path, (project.root / path).read_text())
    await plugin.settle()
    assert plugin.codes(path) == []


async def test_a_pin_made_in_the_terminal_reaches_the_editor(plugin, project):
    await plugin.enter(project.write({"run.sh": SCRIPT}).root)
    plugin.open("run.sh")
    await plugin.settle()
    plugin.heard.clear()
    project.run("evidence.add", source="run.sh::7,7", why="Housekeeping")
    await plugin.until(lambda: "evidenceChanged" in dict(plugin.heard))
    assert [lens.range.start.line for lens in await plugin.lenses("run.sh")] == [6]


async def test_toggling_off_a_dependency_offers_three_choices(plugin, project):
    await pinned(plugin, project)
    await plugin.command("evidence.add", source="run.sh::7,7", why="Runs after it", depends_on=["100"])
    plugin.choose = lambda labels: None
    assert await plugin.command("evidence.toggle", id="100") is None
    assert len(plugin.questions[0].actions) == 3
    assert [item["state"] for item in items(project)] == ["active", "active"]
    plugin.choose = lambda labels: labels[0]
    await plugin.command("evidence.toggle", id="100")
    assert [item["state"] for item in items(project)] == ["inactive", "inactive"]


async def test_a_question_that_the_editor_cannot_show_is_answered_by_a_code_action(
    stranger, project, monkeypatch
):
    def refuse(_labels):
        raise JsonRpcMethodNotFound

    project.write({"run.sh": SCRIPT}).run("evidence.add", source="run.sh::3,4", why="First")
    project.run("evidence.add", source="run.sh::7,7", why="Runs after it", depends_on=["100"])
    await stranger.enter(project.root)
    stranger.open("run.sh")
    monkeypatch.setattr(stranger, "choose", refuse)
    await stranger.command("evidence.toggle", id="100")
    assert "Answer with a code action" in stranger.messages[-1]
    assert [item["state"] for item in items(project)] == ["active", "active"]
    await stranger.run((await stranger.actions("run.sh", lines(1)))["Turn them all off"])
    assert [item["state"] for item in items(project)] == ["inactive", "inactive"]
    assert "Cancel" not in await stranger.actions("run.sh", lines(1))


async def test_an_evidence_file_has_validation_completion_and_definitions(plugin, project):
    path = (await pinned(plugin, project))["path"]
    text = project.root.joinpath(path).read_text()

    def end_of(field):
        return next(
            types.Position(n, len(line)) for n, line in enumerate(text.split("\n")) if line.startswith(field)
        )

    plugin.open(path)
    params = types.DefinitionParams(plugin.identifier(path), end_of("source_uri:"))
    (target,) = await plugin.request(types.TEXT_DOCUMENT_DEFINITION, params)
    assert (target.uri, target.range.start.line) == (plugin.uri("run.sh"), 1)

    at = end_of("evidence_type:")
    plugin.edit(path, "evidence_type: bug_inv", at=types.Range(types.Position(at.line, 0), at))
    params = types.CompletionParams(plugin.identifier(path), types.Position(at.line, 22))
    offers = {one.label: one for one in await plugin.request(types.TEXT_DOCUMENT_COMPLETION, params)}
    assert offers["bug_investigation"].text_edit.range.start.character == len("evidence_type: ")

    plugin.edit(
        path,
        "evidence_type: nonsense",
        at=types.Range(types.Position(at.line, 0), types.Position(at.line, 99)),
    )
    await plugin.settle()
    assert [(one.code, one.range.start.line) for one in plugin.diagnostics(path)] == [
        ("evidence_file", at.line)
    ]
    plugin.close(path)
    await plugin.settle()
    assert plugin.diagnostics(path) == []


async def test_a_source_action_assembles_and_the_opened_bundle_shows_its_verdict(stranger, project):
    await pinned(stranger, project)
    result = await stranger.run(
        (await stranger.actions("run.sh", lines(1), only=["source"]))["Assemble the bundle"]
    )
    assert project.run("verify").ok
    stranger.open("build/bundle.json")
    await stranger.settle()
    assert result["summary"] in stranger.messages
    assert stranger.client.shown_documents[0].uri == stranger.uri("build/prompt.mdctx")
    assert stranger.codes("build/bundle.json") and 1 not in [
        one.severity for one in stranger.diagnostics("build/bundle.json")
    ]

    stranger.edit(
        "build/bundle.json", (project.root / "build/bundle.json").read_text().replace("production", "staging")
    )
    await stranger.settle()
    assert ("bundle", 1) in [(one.code, one.severity) for one in stranger.diagnostics("build/bundle.json")]


async def test_an_empty_collection_says_what_to_do(stranger, project):
    await stranger.enter(project.write({"run.sh": SCRIPT}).root)
    stranger.open("run.sh")
    with pytest.raises(JsonRpcException, match="evidence") as refusal:
        await stranger.run((await stranger.actions("run.sh", lines(1)))["Assemble the bundle"])
    assert refusal.value.data["suggested_fixes"]
    assert stranger.messages == [refusal.value.message]


async def test_the_prompt_goes_to_the_clipboard(plugin, project):
    await pinned(plugin, project)
    await plugin.run((await plugin.actions("run.sh", lines(1)))["Copy the assembled prompt"])
    assert "upload_artifacts" in dict(plugin.heard)["clipboard"]["text"]
    assert not (project.root / "build").exists()


async def test_a_reply_is_streamed_and_a_cancelled_command_is_stopped(plugin, project):
    agent = "import os, time; print(os.getpid(), flush=True); time.sleep(60)"
    project.write({"claimant.toml": f"agent_command = {json.dumps([sys.executable, '-c', agent])}"}).run(
        "trust"
    )
    await pinned(plugin, project)
    await plugin.command("flow.assemble")
    params = types.ExecuteCommandParams("claimant.flow.submit", [{}])
    reply = asyncio.wrap_future(
        plugin.client.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id="submit")
    )
    await plugin.until(lambda: "stream" in dict(plugin.heard))
    plugin.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("submit"))
    with pytest.raises(JsonRpcException) as refusal:
        await reply
    assert refusal.value.code == types.LSPErrorCodes.RequestCancelled
    if sys.platform == "linux":
        agent_process = (
            project.root
            / "/proc"
            / next(said["text"] for event, said in plugin.heard if event == "stream").strip()
        )
        await plugin.until(lambda: not agent_process.exists())


async def test_with_several_folders_a_command_names_its_own(plugin, project):
    project.write({"one/run.sh": SCRIPT, "two/run.sh": SCRIPT})
    plugin.change_folders(added=[project.root / "one", project.root / "two"])
    with pytest.raises(JsonRpcException, match=r"Several folders are open. Set `root`"):
        await plugin.command("evidence.list")
    await plugin.command("evidence.add", uri=plugin.uri("two/run.sh"), range=lines(2, 6), why="Deploys")
    listed = [
        await plugin.command("evidence.list", root=root)
        for root in (plugin.uri("one"), str(project.root / "two"))
    ]
    assert [len(one["evidence"]) for one in listed] == [0, 1]


@pytest.mark.parametrize(
    ("command", "arguments", "complaint"),
    [
        ("claimant.evidence.ad", [{}], "Try evidence.add"),
        ("claimant.evidence.add", ["run.sh"], "takes one JSON object"),
        ("claimant.evidence.add", [{"source": "run.sh", "why": None}], "(?i)justification|why"),
        ("claimant.evidence.add", [{"source": "run.sh", "why": "x", "colour": 1}], "colour"),
        ("claimant.evidence.add", [{"source": "../elsewhere.sh", "why": "x"}], "outside the workspace"),
        ("claimant.evidence.add", [{"uri": "untitled:1", "why": "x"}], "Save the buffer first"),
        ("claimant.evidence.add", [{"range": {"start": 1}, "why": "x"}], "`range.start` is not valid"),
        ("claimant.evidence.add", [{"source": "run.sh", "range": lines(2), "why": "x"}], "goes with `uri`"),
        ("claimant.evidence.list", [{"root": "/nowhere"}], "is in no open workspace"),
    ],
)
async def test_a_bad_command_is_refused_with_its_cause(plugin, project, command, arguments, complaint):
    await plugin.enter(project.write({"run.sh": SCRIPT}).root)
    with pytest.raises(JsonRpcException, match=complaint):
        await plugin.execute(command, *arguments)
    assert not list(project.root.glob("ctx/evidence/*.md"))


async def test_related_evidence_is_drafted_from_a_pin(plugin, project):
    code = "def total():\n    return rate()\n\n\ndef rate():\n    return 2\n"
    await plugin.enter(project.write({"tax.py": code}).root)
    plugin.open("tax.py")
    await plugin.command("evidence.add", source="tax.py::total", why="It is too high")
    await plugin.settle()
    await plugin.run((await plugin.actions("tax.py", lines(2)))["Suggest related evidence"])

    _, draft = items(project)
    assert (draft["state"], draft["span"], draft["relates_to"]) == ("draft", "lines=5:6", ["100"])
    assert any('Added 1 draft around "It is too high" (E100)' in message for message in plugin.messages)
