"""What the engine knows about faults and libraries, read from `policy/` and from the user's templates."""
