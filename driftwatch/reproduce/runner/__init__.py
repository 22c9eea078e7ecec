"""Runs a plan on an endpoint: calls, retries, rate limits, spending caps and batched writes."""
