"""Reading what other tools report: SARIF, Bandit's JSON and our own envelopes."""
