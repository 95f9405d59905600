"""Data alone: claims, specs, errors and settings. Must not know files, analysis or any protocol."""
