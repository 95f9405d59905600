"""The engine, tools, reports, models and people as claims. Must not know which claim stands."""
