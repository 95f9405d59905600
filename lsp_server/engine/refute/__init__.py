"""Showing that a claim is a false positive: a must-analysis, and path conditions put to Z3."""
