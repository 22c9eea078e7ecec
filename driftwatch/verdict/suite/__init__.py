"""Judges one suite, pinned or private, from its looks. Start at assessment.py; docs/checks.md gives the method."""
