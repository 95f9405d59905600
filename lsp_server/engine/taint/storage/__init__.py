"""Where data outlives a request: an ORM's models, SQL tables, documents and files.

Must not know how the callee of a call is found. It looks at each call after that has been done.
"""
