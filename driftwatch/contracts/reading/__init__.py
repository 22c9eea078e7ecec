"""Reads a contract's text for the scores that it promises."""
