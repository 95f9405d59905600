"""The command line, derived from the operation table. Must not know what any operation does."""
