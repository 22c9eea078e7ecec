"""Extracts claims from a card's document."""
