"""The audit log: recording runs, explaining and replaying them, and deleting what has expired."""
