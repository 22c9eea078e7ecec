"""Takes snapshots and runs within a job, and records them. No other package makes evidence."""
