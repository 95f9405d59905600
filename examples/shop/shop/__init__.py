"""A small shop, vulnerable on purpose."""
