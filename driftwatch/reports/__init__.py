"""Builds reports: view.py decides what one says, and formats/ lays that out as a file."""
