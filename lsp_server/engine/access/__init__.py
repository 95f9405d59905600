"""Who can reach each route, and which checks of access are missing. It knows nothing of taint.

`execution` runs a function for several callers at once, `guards` judges all that stands before a handler,
`claims` compares the routes with each other, and `surface` is what the analyser asks.
"""
