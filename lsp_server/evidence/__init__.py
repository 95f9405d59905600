"""The evidence collection: its files, relations and flows. Must not know claims, bundles or any protocol."""
