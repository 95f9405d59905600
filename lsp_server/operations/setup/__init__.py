"""Trusting a workspace, checking the installation, and deleting what is kept."""
