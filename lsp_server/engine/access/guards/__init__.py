"""Finds all that runs before a handler, and who gets past it."""
