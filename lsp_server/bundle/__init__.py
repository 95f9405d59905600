"""Assembling, sealing, verifying and presenting bundles. Must not know how claims or pins are found."""
