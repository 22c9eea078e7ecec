"""Writes the sentences that a person reads about a finding, a deadline or a letter."""
