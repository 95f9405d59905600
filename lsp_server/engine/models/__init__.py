"""Sources, sinks, sanitizers and library models, read from `policy/` and the user's templates."""
