"""Text output: one module for each area of `operations`, with its `RENDERERS` by operation name."""
