"""Models of the files that people write, with their loading, their digests and the lock."""
