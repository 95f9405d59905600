import errno
import itertools
import os
import shutil
import signal

import pytest

from lsp_server.contracts.errors import ClaimantError
from tests.claims.samples import APP, UNSAFE, files_under

WRITE_POINTS = ("mkdir", "open", "fdopen", "fsync", "chmod", "replace", "unlink")


@pytest.fixture(params=["feedback.accept", "baseline", "claims.add"])
def write(request, project):
    """Makes a write over earlier ones. The code has moved, so a verdict also changes its file."""
    first = project.write({"app.py": APP + UNSAFE.replace("search", "find")}).run("check").claims[0]
    project.run("feedback.reject", id=first.id, why="Staff only.")
    project.run("baseline")
    (project.root / "app.py").rename(project.root / "views.py")
    arguments = {
        "feedback.accept": {"id": project.run("check").claims[0].id},
        "claims.add": {"source": "views.py::1,2", "why": "Unused."},
    }
    return lambda: project.run(request.param, **arguments.get(request.param, {}))


def state(project):
    exported = project.run("feedback.export")
    assert exported.problems == []
    return (
        [event.feedback_type for event in exported.events],
        [claim.suppression_reason for claim in project.run("check").claims],
        (project.root / "ctx/baseline.jsonl").read_bytes(),
    )


def is_killed_at(point, write):
    child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    calls = itertools.count()

    def deadly(function):
        def call(*arguments, **keywords):
            if next(calls) == point:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **keywords)

        return call

    try:
        for name in WRITE_POINTS:
            setattr(os, name, deadly(getattr(os, name)))
        write()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_write_point_leaves_the_old_state_or_the_new(project, write, tmp_path):
    shutil.copytree(project.root / "ctx", tmp_path / "ctx")
    old, seen = state(project), []
    for point in itertools.count():
        if not is_killed_at(point, write):
            break
        seen.append(state(project))
        shutil.rmtree(project.root / "ctx")
        shutil.copytree(tmp_path / "ctx", project.root / "ctx")
    new = state(project)
    assert old != new
    assert all(each in (old, new) for each in seen)
    assert old in seen
    assert new in seen


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_is_an_error_that_changes_nothing(project, write, monkeypatch, code):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    before = files_under(project.root)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(ClaimantError, match=os.strerror(code)):
        write()
    assert files_under(project.root) == before
