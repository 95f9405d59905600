"""The evidence collection and its flows."""
