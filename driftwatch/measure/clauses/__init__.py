"""Loads each clause with its pin, has it judged, and stores the result."""
