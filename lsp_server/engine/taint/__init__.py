"""Taint analysis: follows untrusted data from sources to sinks, across calls and files."""
