"""Compares two versions of a card."""
