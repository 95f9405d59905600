"""Refactorings as minimal text edits. Must not know claims, editors or the audit log."""
