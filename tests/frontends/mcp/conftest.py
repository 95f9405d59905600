from tests.service.specs.shop import plug, shop  # noqa: F401
