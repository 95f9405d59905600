"""Mechanical rewrites of a sink. None is shown until analysis has seen it clear the claim."""
