"""Judges one suite, pinned or private, from its looks. Start at assessment.py; docs/statistics.md gives the method."""
