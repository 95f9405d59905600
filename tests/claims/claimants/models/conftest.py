from tests.claims.claimants.models.stand_in import model  # noqa: F401
