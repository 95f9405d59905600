"""The workspace as one program: its imports, names, classes and calls. Must not know taint."""
