"""One line of advice from a policy. Must not know how a claim was found or judged."""
