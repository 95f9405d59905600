"""What the solver knows at a point of a function, and what it says of a whole one.

Must not know what any operation of Python or of a library does.
"""
