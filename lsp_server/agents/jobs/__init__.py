"""Specs that outlast a request: jobs, and campaigns over many repositories."""
