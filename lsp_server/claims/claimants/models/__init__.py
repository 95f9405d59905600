"""Language models as claimants: asking one, and reading its answer. Must not judge what it says."""
