"""Follows constants, objects and untrusted data through the IR. Must not know syntax, text or places.

A function is solved once for each shape of its arguments, into a summary that its callers apply.
"""
