"""Finding a span of text again after the code has changed. Must not know git, or what a span is kept for."""
