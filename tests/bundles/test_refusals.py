"""Options that contradict each other, and surroundings that are not as they should be."""

import json
import shlex
import sys

import pytest

from lsp_server import api
from lsp_server.bundles import assembly
from lsp_server.signing.digests import canonical


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("flow assemble --key k --no-sign", "contradict"),
        ("flow assemble --to stdout --out elsewhere", "--out"),
        ("flow assemble --to clipboard", "clipboard"),
        ("verify ''", "path"),
    ],
)
def test_a_command_that_makes_no_sense(shop, cli, line, cause):
    done = cli(*shlex.split(line))
    assert (done.status, (shop.root / "build").exists()) == (2, False)
    assert cause in done.err


def test_a_bundle_that_verify_would_refuse_for_its_size_is_not_written(shop, cli, monkeypatch):
    monkeypatch.setattr(assembly, "MAX_BYTES", 100)
    assert "Nothing was written" in cli("flow", "assemble").err
    assert not (shop.root / "build/bundle.json").exists()


def test_a_folder_in_an_outputs_place_changes_no_other_output(shop, cli):
    (shop.root / "build/prompt.mdctx").mkdir(parents=True)
    assert "prompt.mdctx is a folder" in cli("flow", "assemble").err
    assert not (shop.root / "build/bundle.json").exists()


def test_a_missing_file_of_revoked_keys_is_an_error(shop, cli):
    cli("flow", "assemble")
    done = cli("verify", "--revoked-keys", "nowhere.pub")
    assert (done.status, "nowhere.pub" in done.err) == (2, True)


def test_json_that_is_no_bundle_fails(shop, cli):
    shop.write({"list.json": "[]"})
    done = cli("verify", "list.json")
    assert (done.status, "not a JSON object" in done.out) == (1, True)


def test_what_is_left_out_and_what_has_changed_are_named(shop, cli):
    assert "Left out E120" in cli("flow", "assemble", "--max-evidence", 2, "--to", "stdout").err
    cli("flow", "assemble")
    shop.write({"views.py": "x = 1\n"})
    done = cli("verify", "--fresh")
    assert (done.status, "E110" in done.out) == (1, True)


def agent(home, program):
    (home / "claimant.toml").write_text(f"agent_command = {json.dumps([sys.executable, '-c', program])}")


def test_a_stale_bundle_is_submitted_with_a_warning(shop, cli, claimant_home):
    agent(claimant_home, "print('Done', end='')")
    cli("flow", "assemble")
    shop.write({"views.py": "x = 1\n"})
    done = cli("flow", "submit")
    assert (done.status, done.out, "(E110) has changed" in done.err) == (0, "Done\n", True)


def test_an_endless_reply_is_stopped(shop, cli, claimant_home, monkeypatch):
    monkeypatch.setattr("lsp_server.agents.command.MAX_REPLY_BYTES", 1 << 20)
    agent(claimant_home, "while True: print('more ' * 1000)")
    cli("flow", "assemble")
    done = cli("flow", "submit")
    assert (done.status, "limit of 1 MiB" in done.err) == (2, True)


def test_a_child_that_holds_the_agents_output_open_is_not_waited_for(shop, cli, claimant_home):
    lingering = "import os, time\nwhile os.path.exists('NOTES.md'): time.sleep(0.05)"
    agent(
        claimant_home,
        f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {lingering!r}]); print('Done')",
    )
    cli("flow", "assemble")
    try:
        assert cli("flow", "submit")[:2] == (0, "Done\n")
    finally:
        (shop.root / "NOTES.md").unlink()


def test_another_engines_bundle_verifies_but_has_nothing_to_submit(shop, cli, claimant_home):
    agent(claimant_home, "pass")
    section = {
        "type": "void",
        "engine_version": "1",
        "engine_signature": "0" * 64,
        "source": "x",
        "payload": {},
    }
    bundle = api.finalize_evidence(
        api.add_section({"sections": []}, section | {"created_at": "2026-01-01T00:00:00Z"})
    )
    shop.write({"build/bundle.json": canonical(bundle), "build/prompt.mdctx": "Unsealed"})
    done = cli("verify")
    assert (done.status, "says nothing about prompt.mdctx" in done.out) == (0, True)
    assert "has no prompt" in cli("flow", "submit").err


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: api.build_evidence([]), "not an object"),
        (lambda: api.build_evidence({"void": 3}), "not an object"),
        (lambda: api.finalize_evidence({"sections": 3}), "not an Evidence object"),
        (lambda: api.add_section({"sections": []}, []), "must be an object"),
    ],
)
def test_the_builder_refuses_what_is_no_object(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def conflicted(file):
    file.write_text(f"<<<<<<< HEAD\n{file.read_text()}=======\n{file.read_text()}>>>>>>> other\n")
    return file


@pytest.mark.parametrize("pattern", ["ctx/evidence/100_*", "ctx/flows/*.md"])
def test_nothing_is_assembled_without_a_file_that_has_a_conflict(shop, cli, pattern):
    file = conflicted(next(shop.root.glob(pattern)))
    done = cli("flow", "assemble")
    assert (done.status, file.name in done.err, "conflict" in done.err) == (2, True, True)
    assert not (shop.root / "build/bundle.json").exists()


def test_a_broken_item_that_is_turned_off_is_named_where_another_needs_it(shop):
    file = conflicted(next(shop.root.glob("ctx/evidence/110_*")))
    file.rename(f"{file}.skip")
    shop.run("flow.assemble")
    sections = json.loads((shop.root / "build/bundle.json").read_bytes())["sections"]
    (evidence,) = [section["payload"] for section in sections if section["type"] == "evidence"]
    assert [item["evidence_id"] for item in evidence["items"]] == ["100", "120"]
    assert evidence["left_out"] == [
        {"evidence_id": "110", "reason": "E100 depends on it, but the collection has no such item"}
    ]


def test_a_persons_finding_with_a_conflict_passes_no_check_and_no_assembly(shop, cli):
    shop.run("claims.add", source="db.py::3,3", why="Anyone can read it.")
    file = conflicted(next(shop.root.glob("ctx/claims/*.json")))
    for command in (["check", "--fail-on", "never"], ["flow", "assemble"]):
        done = cli(*command)
        assert (done.status, file.name in done.err) == (2, True)
