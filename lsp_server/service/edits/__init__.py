"""Trying and applying edit specs."""
