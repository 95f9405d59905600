"""Decides which functions to solve, and joins their solutions into paths from sources to sinks."""
