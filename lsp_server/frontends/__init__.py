"""Translation between a protocol and the operation table. No behaviour lives here."""
