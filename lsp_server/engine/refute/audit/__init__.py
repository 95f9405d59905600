"""Audit mode: puts the conditions on each path to Z3. Nothing outside it imports Z3."""
