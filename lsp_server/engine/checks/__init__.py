"""Checks that follow no taint: dangerous settings, secrets, None, dead code and constants."""
