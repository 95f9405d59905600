"""Source to IR to facts. Must not know other claimants, arbitration, or any protocol."""
