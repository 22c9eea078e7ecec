"""Writes every sentence about a finding, a deadline or a letter. Start at worded_verdict.py."""
