"""Builds one clause's pages of the report."""
