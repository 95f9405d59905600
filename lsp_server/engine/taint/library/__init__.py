"""What rows mean: sinks, a framework's input, pages, responses and the functions of libraries.

Must not know how the callee of a call is found, or how a function of the workspace is solved.
"""
