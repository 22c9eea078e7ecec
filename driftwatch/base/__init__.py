"""Utilities for every layer: errors, text, files, secrets, templates, the clock and progress."""
