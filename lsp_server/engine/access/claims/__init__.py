"""Claims about routes that depart from the habits of their own application."""
