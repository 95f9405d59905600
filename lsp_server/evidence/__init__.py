"""The evidence collection: its files, pins, states, relations and flows. Must not know bundles."""
