"""What Python's own operations do to values, to the heap and to taint.

Must not know sinks, pages, or what a library's function does: it reaches those only through `Frame`.
"""
