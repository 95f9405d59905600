import pytest

from tests.signing.keys import running_agent


@pytest.fixture
def ssh_agent(ssh_home, monkeypatch):
    with running_agent() as socket:
        monkeypatch.setenv("SSH_AUTH_SOCK", socket)
        yield socket


@pytest.fixture
def pinned(project):
    project.write({"notes.txt": "One\nTwo\n"})
    project.run("evidence.add", source="notes.txt::1,2", why="Where the name comes in.\nAnd more.")
    return project
