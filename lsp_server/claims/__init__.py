"""Claims and their judgement: claimants, arbitration, advice, verdicts and the baseline."""
