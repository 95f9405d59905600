"""Running other tools, so that the repository can neither steer them nor be written by them."""
