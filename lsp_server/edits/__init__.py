"""Changing code: refactorings and quick fixes, each analysed on a copy before it is applied."""
