"""The text of an evidence file, in the current format and the older ones."""
