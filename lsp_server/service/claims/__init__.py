"""Checking, judging, and what people say about claims."""
