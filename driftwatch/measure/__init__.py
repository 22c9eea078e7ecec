"""Taking snapshots and runs and recording them: the one way that evidence is made."""
