from tests.agents.specs.shop import plug, shop  # noqa: F401
