"""Models as claimants: judging what an agent submits, and what a model says of a bundle."""
