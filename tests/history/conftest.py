import pytest

from lsp_server.history.log import AuditLog
from tests.agents.specs.shop import plug, shop  # noqa: F401
from tests.claims.claimants.models.stand_in import model  # noqa: F401
from tests.history.databases import audit_url  # noqa: F401


@pytest.fixture
def log(audit_url, project):  # noqa: F811
    opened = AuditLog.of(project.workspace)
    yield opened
    opened.database.close()
