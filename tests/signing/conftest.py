import pytest

from tests.signing.keys import running_agent


@pytest.fixture
def ssh_agent(ssh_home, monkeypatch):
    with running_agent() as socket:
        monkeypatch.setenv("SSH_AUTH_SOCK", socket)
        yield socket
