"""Writes runs and results in other tools' formats."""
