import pytest

from lsp_server.claims import transaction
from lsp_server.contracts.errors import ClaimantError
from tests.claims.samples import HEADER, SHARING, UNSAFE, files_under, standing

CODE = HEADER + SHARING + UNSAFE
WITH_ANOTHER_SINK = CODE.replace('    return "ok"', '    os.rmdir(table)\n    return "ok"', 1)
UNKNOWN = "c_" + "0" * 16


@pytest.fixture
def group(project):
    return project.write({"app.py": CODE}).run("check").groups[0]


def standing_lines(project, code=CODE):
    return [claim.location.start_line for claim in standing(project.write({"app.py": code}).run("check"))]


def test_each_claim_gets_one_verdict_however_often_it_is_named(project, cli, group):
    lone = project.run("check").claims[-1].id
    done = cli("feedback", "reject", group.id, lone, group.claim_ids[0], "--why", "Staff only.")
    assert done.out.startswith("Rejected 4 claims. Each is set aside")
    assert {file.stem for file in files_under(project.root / "ctx")} == {lone, *group.claim_ids}
    assert len(project.run("feedback.export").events) == 4
    assert standing_lines(project) == []


def test_each_verdict_lapses_alone_and_a_later_claim_is_not_covered(project, group):
    project.run("feedback.reject", id=group.id, why="Staff only.")
    assert standing_lines(project, CODE.replace('os.remove("/srv/"', 'os.remove("/tmp/"')) == [16, 24]
    assert standing_lines(project, WITH_ANOTHER_SINK) == [17, 25]


def test_a_claim_that_the_last_check_did_not_show_is_left_out(project, group):
    done = project.write({"app.py": WITH_ANOTHER_SINK}).run("feedback.reject", id=group.id, why="Staff only.")
    assert "Left out: 1 more claim" in done.summary
    assert standing_lines(project, WITH_ANOTHER_SINK) == [17, 25]


def test_a_group_shown_for_one_path_stands_for_the_claims_there(project):
    code = CODE.replace("    open(", "    erase(table)\n    open(") + "from files import erase\n"
    project.write({"app.py": code, "files.py": "import os\ndef erase(name):\n    os.rmdir(name)\n"})
    (group,) = project.run("check", paths=["app.py"]).groups
    project.run("feedback.reject", id=group.id, why="Staff only.")
    assert [claim.location.file_path for claim in standing(project.run("check"))] == ["app.py", "files.py"]


def test_a_claim_that_has_gained_another_source_is_no_longer_a_member(project, group):
    code = CODE.replace("    os.remove(", '    table += request.args["more"]\n    os.remove(')
    done = project.write({"app.py": code}).run("feedback.defer", id=group.id)
    assert [event.target_id for event in done.events] == group.claim_ids[:2]


def test_a_group_stands_for_its_standing_claims_down_to_the_last(project, group):
    project.run("feedback.reject", id=group.claim_ids[:2], why="Staff only.")
    assert project.run("feedback.reject", id=group.id, why="Also.").event.target_id == group.claim_ids[2]
    with pytest.raises(ClaimantError, match="still stands"):
        project.run("feedback.accept", id=group.id)


def test_a_group_is_found_without_an_earlier_check(project, group):
    project.write({"app.py": ""}).run("check")
    project.write({"app.py": CODE}).run("feedback.modify", id=group.id, why="Internal.", severity="low")
    assert [claim.severity for claim in project.run("check").claims] == ["low", "low", "low", "critical"]


@pytest.mark.parametrize("name", [UNKNOWN, "g_" + "0" * 16, "nonsense"])
def test_one_unknown_id_records_nothing(project, cli, group, name):
    done = cli("feedback", "reject", group.id, name, "--why", "Staff only.")
    assert done.status == 2
    assert name in done.err and "Nothing was recorded" in done.err
    assert not (project.root / "ctx").exists()


def test_a_file_that_cannot_be_read_or_written_undoes_the_others(project, group, monkeypatch):
    project.run("feedback.defer", id=group.claim_ids[0])
    last = project.root / f"ctx/verdicts/{group.claim_ids[2]}.json"
    last.write_text("<<<<<<< HEAD")
    before = files_under(project.root)
    with pytest.raises(ClaimantError, match=last.name):
        project.run("feedback.reject", id=group.id, why="Staff only.")
    assert files_under(project.root) == before

    def write_atomically(file, content, write=transaction.write_atomically):
        if file == last:
            raise ClaimantError("The disk is full.")
        write(file, content)

    last.unlink()
    del before[last]
    monkeypatch.setattr(transaction, "write_atomically", write_atomically)
    with pytest.raises(ClaimantError, match="full"):
        project.run("feedback.reject", id=group.id, why="Staff only.")
    assert files_under(project.root) == before


def test_an_agent_only_proposes_and_on_all_or_none(project, group):
    def propose(*ids):
        arguments = {"feedback_type": "reject", "target": {"id": list(ids)}, "reason": "Staff only."}
        return project.agent.run("feedback.record", arguments)

    with pytest.raises(ClaimantError, match=UNKNOWN):
        propose(group.id, UNKNOWN)
    assert project.run("feedback.export").events == []
    assert propose(group.id).recorded_as == "proposal"
    events = project.run("feedback.export").events
    assert {(event.target_id, event.proposal) for event in events} == {
        (name, True) for name in group.claim_ids
    }
    assert len(standing_lines(project)) == 4
