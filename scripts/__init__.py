"""Tools for developing Claimant. None of them ships."""
