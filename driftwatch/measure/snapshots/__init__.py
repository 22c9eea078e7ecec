"""Fetches a clause's cards, stores them as snapshots, and finds the cited claim on them."""
