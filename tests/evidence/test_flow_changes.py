"""Renaming, deleting and restoring flows."""

import errno
import os

import pytest

from lsp_server.contracts.errors import ClaimantError, InputNeeded
from tests.evidence.test_arranging import lines_of, undo
from tests.evidence.test_faults import interrupt

APP = """\
import os
from flask import Flask, request

app = Flask(__name__)


def run(command):
    os.system(command)


def read():
    return request.args["other"]


def act():
    run(request.args["name"])


@app.route("/go")
def go():
    act()
    return "done"
"""


def titles(evidence):
    return {flow.slug: (flow.title, flow.items) for flow in evidence.project.run("flow.list").flows}


@pytest.fixture
def task(evidence):
    """A pin of no flow that relates to one of the task's two."""
    evidence.add()
    evidence.project.run("flow.create", title="Task", request="Look closely")
    evidence.add(), evidence.add(depends_on=[110]), evidence("update", id=100, relates=[110])
    return evidence


def test_a_rename_changes_only_the_title(task):
    run, file = task.project.run, task.project.root / "ctx/flows/task.md"
    files, text = task.files(), file.read_text()
    renamed = run("flow.rename", name="task", title="A better\nname")
    assert (file.read_text(), task.files()) == (text.replace("# Task", "# A better name"), files)
    assert run("flow.switch", name="a bet").message == 'Switched to the flow "A better name".'
    with pytest.raises(ClaimantError, match="exists"):
        run("flow.create", title="a better name")
    undo(task, renamed)
    assert file.read_text() == text
    run("flow.create", title="Other")
    with pytest.raises(ClaimantError, match="exists"):
        run("flow.rename", name="other", title="TASK")


@pytest.mark.parametrize("text", ["---\ntitle: Old\n---\nAsk\n", "Ask\n", "# Old\r\n\r\nAsk\r\n"])
def test_a_hand_written_flow_is_renamed(evidence, text):
    evidence.project.write({"ctx/flows/mine.md": text})
    flow = evidence.project.run("flow.rename", name="mine", title="New: # one").flow
    assert (flow.title, flow.request) == ("New: # one", "Ask")


@pytest.mark.parametrize(("pins", "left"), [("delete", ["100"]), ("keep", ["100", "110", "120"])])
def test_a_deleted_flow_comes_back_whole(task, cli, pins, left):
    run, file = task.project.run, task.project.root / "ctx/flows/task.md"
    run("flow.create", title="Other"), run("flow.switch", name="task")
    files, text = lines_of(task), file.read_bytes()
    with pytest.raises(InputNeeded, match='2 pins of the flow "Task"'):
        run("flow.delete", name="task")
    assert run("flow.delete", name="task", pins="cancel").undo is None
    done = cli("flow", "delete", "task", "--pins", pins)
    assert 'Switched to the flow "Other". `claimant flow restore task` undoes it.' in done.out
    assert (list(titles(task)), task.ids()) == (["other"], left)
    assert 'Restored the flow "Task" with 2 pins.' in cli("flow", "restore").out
    assert (lines_of(task), file.read_bytes(), task("list").flow) == (files, text, "task")
    assert "no deleted flow" in cli("flow", "restore", "task").err


def test_a_flow_comes_back_beside_one_that_took_its_name(task):
    deleted = task.project.run("flow.delete", name="task", pins="delete")
    task.project.run("flow.create", title="Task"), task.add()
    undo(task, deleted)
    assert titles(task) == {"task": ("Task", 1), "task-2": ("Task", 2)}


def test_a_pin_restored_without_its_flow_says_so(task):
    task.project.run("flow.delete", name="task", pins="delete")
    assert "is gone" in task("restore", id=110).warnings[0]
    task.project.run("flow.restore")
    assert titles(task) == {"task": ("Task", 2)}


@pytest.mark.parametrize("pins", ["delete", "keep"])
def test_a_full_disk_at_any_step_leaves_the_flow_as_it_was(task, pins):
    def fail():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    files = task.files()
    for point in range(100):
        try:
            with pytest.MonkeyPatch.context() as patch:
                interrupt(patch, point, fail)
                task.project.run("flow.delete", name="task", pins=pins)
            break
        except ClaimantError:
            assert (task.files(), titles(task)) == (files, {"task": ("Task", 2)})
    task.project.run("flow.restore")
    assert (point > 3, titles(task)) == (True, {"task": ("Task", 2)})


def test_a_gathered_flow_stays_the_flow_of_its_subject(evidence):
    run = evidence.project.write({"web.py": APP}).run
    slug = run("flow.gather", sink="web.py:8").flow
    run("flow.rename", name=slug, title="Mine")
    undo(evidence, run("flow.delete", name="Mine", pins="keep"))
    again = run("flow.gather", sink="web.py:8")
    assert (again.flow, again.message) == (
        slug,
        'Updated the flow "Mine", and switched to it: nothing has changed.',
    )


def test_a_rename_is_undone_although_another_subject_has_the_old_title(evidence):
    run = evidence.project.write({"b.py": "import os\nos.system(input())\nos.system(input() + 'x')\n"}).run
    slugs = [run("flow.gather", sink=f"b.py:{line}").flow for line in (2, 3)]
    undo(evidence, run("flow.rename", name=slugs[1], title="Mine"))
    assert [titles(evidence)[slug][0] for slug in slugs] == ["Command injection in b.py"] * 2


def test_gathering_again_keeps_a_persons_order_and_the_pins_moved_in(evidence):
    run = evidence.project.write({"web.py": APP, "b.py": "import os\nos.system(input())\n"}).run
    stranger = run("flow.gather", sink="b.py:2").evidence[0]
    gathered = run("flow.gather", sink="web.py:8")
    files = lines_of(evidence)
    undo(evidence, evidence("move", id=stranger.uid, flow=gathered.flow))
    assert lines_of(evidence) == files
    evidence("move", id=stranger.uid, flow=gathered.flow, after=gathered.evidence[0].uid)
    order = evidence.ids()
    run("flow.gather", sink="web.py:8")
    assert (evidence.ids(), order[1]) == (order, stranger.evidence_id)


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [("flow.gather", {"sink": "web.py:8"}), ("evidence.add", {"trace": "web.py:8"})],
)
def test_a_graph_reads_from_the_route_to_the_sink(evidence, operation, arguments):
    evidence.project.write({"web.py": APP}).run(operation, **arguments)
    graph = evidence("graph")
    names = {node.uid: node.title.split()[0] for node in graph.nodes}
    assert list(names.values()) == ["go", "act", "run"]
    assert [(names[edge.start], names[edge.to]) for edge in graph.edges] == [("go", "act"), ("act", "run")]
    starts = [node.label.partition(":")[0] for node in graph.nodes[1:]]
    assert starts == (["Source", "Sink"] if "sink" in arguments else ["Step 1 of 2", "Step 2 of 2"])


def test_a_second_source_comes_before_the_sink(evidence):
    evidence.project.write({"web.py": APP + "\n\ndef again():\n    run(read())\n"})
    evidence("add", trace="web.py:8")
    graph = evidence("graph")
    ends = {node.uid for node in graph.nodes} - {edge.start for edge in graph.edges}
    assert (len(graph.nodes), ends) == (5, {graph.nodes[-1].uid})
    assert graph.nodes[-1].title == "run in web.py"
