"""Works out a summary for a function, and applies it at a call. Must not know paths or findings."""
