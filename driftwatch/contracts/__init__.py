"""Handles contracts: terms/ works out deadlines and credits, and reading/ finds the promises in a contract's text."""
