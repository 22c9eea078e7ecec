"""Takes runs and records them: estimates, spending caps, resuming, and reading them back."""
