"""The language server. It translates and schedules, and must not know how anything is decided.

State changes on the event loop alone. Slow work runs on threads, and what it returns is thrown
away if the text that it was about has changed in the meantime.
"""
