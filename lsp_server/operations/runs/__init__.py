"""Explaining and repeating past runs."""
