"""Assembling, verifying, submitting and presenting bundles."""
