"""Lowers the severity of findings that can do little harm. It drops none, and knows nothing of taint."""
