from tests.agents.specs.shop import plug, shop  # noqa: F401
from tests.claims.claimants.models.stand_in import model  # noqa: F401
from tests.history.databases import audit_url  # noqa: F401
