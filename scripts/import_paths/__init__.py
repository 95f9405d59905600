"""Derives `policy/library/import_paths.toml` from the installed libraries, and holds the rows to them."""
