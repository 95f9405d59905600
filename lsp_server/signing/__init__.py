"""Digests and signatures. Must not know what the signed bytes mean."""
