"""Checking, signing and trying advice policies."""
