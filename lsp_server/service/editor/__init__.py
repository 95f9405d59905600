"""What only an editor asks for. It has no operations of its own."""
