"""Chooses the semantics of each instruction and call: Python's, a library's, or a function's summary.

Must not know how a summary is made or applied.
"""
