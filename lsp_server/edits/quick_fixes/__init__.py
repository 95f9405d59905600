"""Mechanical rewrites of a sink. Each accepts only code that it recognises, and raises for the rest."""
