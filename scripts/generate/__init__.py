"""The files that are derived from the source."""
