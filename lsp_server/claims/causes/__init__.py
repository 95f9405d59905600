"""Grouping the claims that share a cause. A group changes nothing about its claims."""
