"""Retrieval for agents, as a spec, and for people, as suggested evidence."""
