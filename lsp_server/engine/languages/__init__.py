"""Parsing each language and lowering it to IR. Nothing after this package sees syntax."""
