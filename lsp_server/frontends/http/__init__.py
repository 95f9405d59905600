"""`claimant serve`: the operations as HTTP routes. Must not know what any of them does."""
