"""Writes and verifies evidence packs: zips that the vendor can check and rerun without the buyer."""
