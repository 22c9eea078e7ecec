"""Reads other harnesses' logs as runs."""
