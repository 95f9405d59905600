import pytest

from lsp_server.audit.log import AuditLog
from tests.audit.databases import audit_url  # noqa: F401


@pytest.fixture
def log(audit_url, project):  # noqa: F811
    opened = AuditLog.of(project.workspace)
    yield opened
    opened.database.close()
