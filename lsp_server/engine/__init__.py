"""Static analysis, from source text to findings. Other packages import only `engine.api`."""
