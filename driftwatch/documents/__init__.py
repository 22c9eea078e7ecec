"""Turns the bytes of a card or a contract into a `Document`. Start at `read_document` in formats.py."""
