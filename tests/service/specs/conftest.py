from tests.audit.databases import audit_url  # noqa: F401
from tests.claimants.models.stand_in import model  # noqa: F401
from tests.service.specs.shop import plug, shop  # noqa: F401
