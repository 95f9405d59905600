"""Masking secrets and personal data. Must not know analysis, and never uses the network."""
