"""Exchanges data with other tools: imports their logs as runs, and exports runs and verdicts in their formats."""
