"""Selecting, assembling, sealing, verifying and presenting bundles."""
