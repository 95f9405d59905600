"""Runs: recording them, repeating them and explaining them."""
