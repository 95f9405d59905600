"""Specs: planning, validating and executing them, within guardrails that only a person can lift."""
