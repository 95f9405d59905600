"""The operations, each defined once. Must not know any protocol or terminal."""
