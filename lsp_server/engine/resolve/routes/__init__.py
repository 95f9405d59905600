"""Which functions a framework calls, and under which routes. It knows nothing of taint.

`RouteTable` gathers each file's registrations before anything is solved, and `handlers` answers from them.
"""
