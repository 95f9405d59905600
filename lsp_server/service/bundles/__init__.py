"""Assembling, submitting, verifying and presenting bundles."""
