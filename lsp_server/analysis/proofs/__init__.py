"""Proves that no untrusted input can reach a place. Only such a proof refutes a claim.

It shares no shortcut with the search for paths: whatever it does not understand is untrusted.
"""
