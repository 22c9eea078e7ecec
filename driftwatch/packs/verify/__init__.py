"""Verifies an evidence pack by working its result out again from its files."""
