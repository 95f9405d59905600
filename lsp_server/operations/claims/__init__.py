"""Checking, and what people say about claims."""
