"""Refactorings as minimal text edits. Knows nothing of claims, editors or the audit log."""
