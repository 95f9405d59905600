"""Data that must not be shown, and is: secrets in logs, and errors in responses.

Such data is known by its name or by where it is made, and is shown close to there. So these checks read
backwards from each call, and ask nothing of the taint solver.
"""
