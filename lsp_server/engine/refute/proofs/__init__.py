"""Proves that no untrusted input can do harm at a place. Only such a proof refutes a claim.

A proof needs three things to be recognised as safe: the value (`run`), the code that can call the
function or change its variables (`exposure`), and the context that the value is put in (`contexts`).
It shares no shortcut with the search for paths: whatever it does not recognise is untrusted.
"""
