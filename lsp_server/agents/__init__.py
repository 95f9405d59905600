"""What agents and models ask for and say: specs, jobs and reviews, within guardrails."""
