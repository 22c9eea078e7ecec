"""Network code that every package shares."""
