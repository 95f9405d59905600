"""Code actions. They are offered from what is already known, so they never wait for an index."""
