"""The files that people write: their models, loading, digests and the lock."""
