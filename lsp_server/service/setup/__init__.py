"""Trusting a workspace, and checking that all is in place."""
