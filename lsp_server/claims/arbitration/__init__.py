"""Claims, facts and verdicts to standing claims. Must not run the engine or a tool."""
