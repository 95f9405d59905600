"""Text output: one module for each area of the service, with its `RENDERERS` by operation name."""
