"""Passwords that are stored, compared or hashed so that whoever reads the database learns them."""
